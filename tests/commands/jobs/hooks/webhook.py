#!/usr/bin/env python3
"""Posts a notification to a webhook."""

import json
import os
import sys
import urllib.request

message = json.load(sys.stdin)["message"]
urllib.request.urlopen(os.environ["WEBHOOK_URL"], data=f"{message}\n".encode()).close()
