/* Preloaded, this makes a Linux process on x86-64 believe that its processor has no AVX-512.
 *
 * XLA's flag limits only the code that XLA generates. Its library of matrix products asks the processor itself, with
 * the instruction CPUID. Here the kernel is asked to trap that instruction, and the handler answers in its place.
 */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static const unsigned char CPUID[] = {0x0f, 0xa2};
static const unsigned EXTENDED_FEATURES = 7;

static long allow_cpuid(int allowed) {
    return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed);
}

static void answer(int number, siginfo_t *details, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (details->si_code != SI_KERNEL || memcmp((void *)registers[REG_RIP], CPUID, sizeof CPUID)) {
        signal(number, SIG_DFL); /* A real fault, which happens again on return. */
        return;
    }
    unsigned leaf = registers[REG_RAX];
    unsigned subleaf = registers[REG_RCX];
    unsigned a, b, c, d;
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    allow_cpuid(0);
    if (leaf == EXTENDED_FEATURES && subleaf == 0) {
        b &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512IFMA | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL);
        c &= ~(bit_AVX512VBMI | bit_AVX512VBMI2 | bit_AVX512VNNI | bit_AVX512BITALG | bit_AVX512VPOPCNTDQ);
    }
    if (leaf == EXTENDED_FEATURES && subleaf == 1) {
        a &= ~bit_AVX512BF16;
    }
    registers[REG_RAX] = a;
    registers[REG_RBX] = b;
    registers[REG_RCX] = c;
    registers[REG_RDX] = d;
    registers[REG_RIP] += sizeof CPUID;
}

__attribute__((constructor)) static void start(void) {
    struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    if (allow_cpuid(0) != 0) {
        fputs("This machine cannot trap CPUID, so JAX's matrix products may still use AVX-512.\n", stderr);
    }
}
