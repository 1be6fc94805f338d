/* This library answers CPython's first request for 24 random bytes, the secret of its hashes, with
   those in TEXTMCP_HASH_SECRET. It then removes the variable, to show that it has. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>

enum { SECRET_SIZE = 24 };

static int give_secret(unsigned char *buffer, size_t size) {
  static int is_given;
  const char *hex = size == SECRET_SIZE && !is_given ? getenv("TEXTMCP_HASH_SECRET") : NULL;
  if (!hex) return 0;
  for (int i = 0; i < SECRET_SIZE; i++) sscanf(hex + 2 * i, "%2hhx", buffer + i);
  unsetenv("TEXTMCP_HASH_SECRET");
  return is_given = 1;
}

#ifdef __APPLE__
#include <sys/random.h>

static int our_getentropy(void *buffer, size_t size) {
  return give_secret(buffer, size) ? 0 : getentropy(buffer, size);
}

/* dyld sends other libraries' calls of the second function to the first. */
__attribute__((used, section("__DATA,__interpose"))) static const void *replacement[] = {
    (const void *)our_getentropy, (const void *)getentropy};
#else
#include <dlfcn.h>
#include <sys/syscall.h>

/* A Python that is built for an old C library has no `getrandom`, and calls this. */
long syscall(long number, long a, long b, long c, long d, long e, long f) {
  static long (*real)(long, ...);
  if (number == SYS_getrandom && give_secret((unsigned char *)a, b)) return b;
  if (!real) real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
  return real(number, a, b, c, d, e, f);
}

long getrandom(void *buffer, size_t size, unsigned flags) {
  return syscall(SYS_getrandom, (long)buffer, size, flags, 0, 0, 0);
}
#endif
