// Logs a miss without disturbing any register but r11 and the flags, so that a load's cold path is four instructions.
// On entry r11 points at the corrected bytes in the mirror, and the caller has pushed abi::describeMiss; the
// routines for one size need only its first byte.

#define PROGRESS 64
#define PAYLOAD_CURSOR 88
#define KEY_CURSOR 96
#define MISS_SUM 104
#define KEY_HORIZON -0x10410
#define MIRROR 0x10000

.macro save register
  push \register
  .cfi_adjust_cfa_offset 8
.endm

.macro restore register
  pop \register
  .cfi_adjust_cfa_offset -8
.endm

.macro entry name
  .globl \name
  .type \name, @function
  .p2align 5
\name:
  .cfi_startproc
.endm

// Copies in the width that the mirror was just written in, so that the store is forwarded.
.macro copy_value code
  .if \code == 0
    movzbl (%r11), %edx
  .elseif \code == 1
    movzwl (%r11), %edx
  .elseif \code == 2
    mov (%r11), %edx
  .else
    mov (%r11), %rdx
  .endif
  mov %rdx, (%rcx)
  .irp offset, 8, 16, 24
    .if \offset < (1 << \code)
      mov \offset(%r11), %rdx
      mov %rdx, \offset(%rcx)
    .endif
  .endr
.endm

.macro miss_routine bytes, code
entry __memreel_miss\bytes
  save %rax
  save %rcx
  save %rdx
  mov __memreel_state_v2@gottpoff(%rip), %rax
  mov %fs:(%rax), %rax
  mov PAYLOAD_CURSOR(%rax), %rcx
  lea 40(%rcx), %rdx
  cmp KEY_CURSOR(%rax), %rdx
  ja 1f
  copy_value \code
  mov PROGRESS(%rax), %rdx
  sub 32(%rsp), %rdx
  cmp KEY_HORIZON(%rax), %rdx
  jae 1f
  add $\bytes, %rcx
  mov %rcx, PAYLOAD_CURSOR(%rax)
  shl $8, %edx
  or $\code, %edx
  mov KEY_CURSOR(%rax), %rcx
  mov %edx, -4(%rcx)
  sub $4, %rcx
  mov %rcx, KEY_CURSOR(%rax)
  sub %eax, %r11d
  sub $MIRROR, %r11d
  add %r11d, MISS_SUM(%rax)
  .cfi_remember_state
  restore %rdx
  restore %rcx
  restore %rax
  ret $8
1:
  .cfi_restore_state
  movb $\code, 33(%rsp)
  restore %rdx
  restore %rcx
  restore %rax
  jmp .Lany_miss
  .cfi_endproc
  .size __memreel_miss\bytes, . - __memreel_miss\bytes
.endm

  .text
miss_routine 1, 0
miss_routine 2, 1
miss_routine 4, 2
miss_routine 8, 3
miss_routine 16, 4
miss_routine 32, 5

entry __memreel_miss_at
.Lany_miss:
  save %rbp
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  push %rdi
  push %rsi
  and $-16, %rsp
  mov %r11, %rdi
  mov 16(%rbp), %esi
  call *__memreel_miss@GOTPCREL(%rip)
  mov -8(%rbp), %rdi
  mov -16(%rbp), %rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret $8
  .cfi_endproc
  .size __memreel_miss_at, . - __memreel_miss_at

  .section .note.GNU-stack, "", @progbits
