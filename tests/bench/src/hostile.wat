;; A guardrail that never answers. The benchmark fills in its body.
(component
  (core module $module
    (memory (export "memory") 1)
    (func (export "check") (param i32) (result i32)
      (; body ;)
      unreachable))
  (core instance $instance (instantiate $module))
  (type $stage (enum "input" "output" "tool-input" "tool-output" "permission-request" "pre-compact" "post-compact"))
  (type $verdict (variant (case "allow") (case "block" string) (case "tripwire" string) (case "interrupt" string) (case "approve")))
  (func $check (param "stage" $stage) (result (result $verdict (error string)))
    (canon lift (core func $instance "check") (memory (core memory $instance "memory"))))
  (instance $guardrail
    (export "stage" (type $stage))
    (export "verdict" (type $verdict))
    (export "check" (func $check)))
  (export "hookbox:plugin/guardrail@0.1.0" (instance $guardrail)))
