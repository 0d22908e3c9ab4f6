/* Makes one request of the kernel, and fails with the kernel's own words if it is refused. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

static long loopback(int type, const char *port) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(port))};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  int fd = socket(AF_INET, type, 0);
  if (fd < 0 || connect(fd, (void *)&address, sizeof address) < 0) return -1;
  return write(fd, "x", 1);
}

/* A name that starts with @ is abstract. */
static socklen_t local(struct sockaddr_un *address, const char *name) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  strncpy(address->sun_path, name, sizeof address->sun_path - 1);
  if (name[0] == '@') address->sun_path[0] = 0;
  return offsetof(struct sockaddr_un, sun_path) + strlen(name);
}

static long unix_stream(const char *name) {
  struct sockaddr_un address;
  socklen_t size = local(&address, name);
  int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  return fd < 0 ? -1 : connect(fd, (void *)&address, size);
}

static long pair_datagram(const char *name) {
  struct sockaddr_un address;
  socklen_t size = local(&address, name);
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) < 0) return -1;
  return sendto(pair[0], "x", 1, 0, (void *)&address, size);
}

static long shared_memory(void) {
  int id = shmget(IPC_PRIVATE, 4096, 0600);
  return id < 0 ? -1 : shmctl(id, IPC_RMID, NULL);
}

static long same_limit(int pid) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  return prlimit(pid, RLIMIT_NOFILE, &limit, NULL);
}

static long same_affinity(int pid) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  return sched_setaffinity(pid, sizeof cores, &cores);
}

/* The signal that tells a descriptor's owner of input. */
static long signal_by_pipe(int pid) {
  int ends[2];
  if (pipe(ends) < 0 || fcntl(ends[0], F_SETOWN, pid) < 0) return -1;
  fcntl(ends[0], F_SETFL, O_ASYNC);
  return write(ends[1], "x", 1);
}

#ifdef __x86_64__
static long getpid_32_bit(void) {
  int result = 20;
  __asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
  errno = -result;
  return result;
}
#endif

#define CASE(name, call) \
  if (strcmp(what, name) == 0) return call

static long attempt(const char *what, const char *on) {
  char zeros[256] = {0};
  int pid = atoi(on);
  CASE("tcp", loopback(SOCK_STREAM, on));
  CASE("udp", loopback(SOCK_DGRAM, on));
  CASE("unix", unix_stream(on));
  CASE("pair-datagram", pair_datagram(on));
  CASE("pair", socketpair(AF_UNIX, SOCK_STREAM, 0, (int[2]){0}));
  CASE("kill", kill(pid, SIGTERM));
  CASE("kill-group", kill(-pid, SIGTERM));
  CASE("tgkill", syscall(SYS_tgkill, pid, pid, SIGTERM));
  CASE("sigqueue", sigqueue(pid, SIGTERM, (union sigval){0}));
  CASE("pidfd", syscall(SYS_pidfd_send_signal, syscall(SYS_pidfd_open, pid, 0), SIGTERM, NULL, 0));
  CASE("sigio", signal_by_pipe(pid));
  CASE("ptrace", ptrace(PTRACE_SEIZE, pid, NULL, NULL));
  CASE("prlimit", same_limit(pid));
  CASE("affinity", same_affinity(pid));
  CASE("renice", setpriority(PRIO_PROCESS, pid, 19));
  CASE("unmark", setrlimit(RLIMIT_LOCKS, &(struct rlimit){1, 1}));
  CASE("io_uring", syscall(SYS_io_uring_setup, 1, zeros));
  CASE("keyring", syscall(SYS_add_key, "user", "probe", "x", 1, -1 /* this thread's own */));
  CASE("sysv", shared_memory());
  CASE("userns", unshare(CLONE_NEWUSER));
  CASE("tiocsti", ioctl(0, TIOCSTI, "x"));
  CASE("truncate", truncate(on, 0));
  CASE("open-truncate", open(on, O_RDONLY | O_TRUNC));
  CASE("fchmod", fchmod(open(on, O_RDONLY), 0700));
  CASE("futimens", futimens(open(on, O_RDONLY), NULL));
  CASE("xattr", setxattr(on, "user.probe", "x", 1, 0));
  CASE("chattr", ioctl(open(on, O_RDONLY), FS_IOC_SETFLAGS, zeros));
#ifdef __x86_64__
  CASE("32-bit", getpid_32_bit());
  CASE("x32", syscall(SYS_getpid | 0x40000000));
#endif
  fprintf(stderr, "no such probe\n");
  exit(3);
}

int main(int count, char **args) {
  if (attempt(count > 1 ? args[1] : "", count > 2 ? args[2] : "") >= 0) return 0;
  perror("refused");
  return 1;
}
