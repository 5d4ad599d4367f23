# Runs one call of compiled code, with every register taken from the exchange page and put back
# there afterwards. The same bytes serve Unicorn and the real CPU.
#
# They are kept in driver.hex, so that running code needs no assembler and does not depend on the
# encoder under test. `make driver` rebuilds that file. The offsets are those of layout.py.

        .intel_syntax noprefix
        .text
start:
        .set EXCHANGE, start + 0x2000
        .set REGISTERS, EXCHANGE                # 16 general, of 8 bytes, then 16 xmm, of 16
        .set TARGET, EXCHANGE + 0x180
        .set STATUS, EXCHANGE + 0x188
        .set DETAIL, EXCHANGE + 0x190
        .set HOST_RSP, EXCHANGE + 0x198
        .set SCRIPT, EXCHANGE + 0x1a0           # the record of the next external call
        .set LINKS, EXCHANGE + 0x1a8            # the address of the module's list of links
        .set EMULATOR_STACK, EXCHANGE + 0x1000
        .set RUNNING, 1
        .set RETURNED, 2
        .set WRONG_CALL, 3
        .set SIGNALLED, 4
        .set SIGVTALRM, 26
        .set SYS_EXIT_GROUP, 231

# The entry points.
        .org 0x00
        jmp enter
        .org 0x08
        jmp extern
        .org 0x10
        jmp signal
        .org 0x18
        lea rsp, [rip + EMULATOR_STACK]
        call enter
        hlt

        .macro each_register action
        .set place, 0
        .irp reg, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        \action mov, \reg
        .set place, place + 8
        .endr
        .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \action movups, xmm\number
        .set place, place + 16
        .endr
        .endm

        .macro fill move, reg
        \move \reg, [rip + REGISTERS + place]
        .endm

        .macro keep move, reg
        \move [rip + REGISTERS + place], \reg
        .endm

enter:
        .irp reg, rbx, rbp, r12, r13, r14, r15
        push \reg
        .endr
        mov [rip + HOST_RSP], rsp
        ldmxcsr [rip + default_mxcsr]
        mov qword ptr [rip + STATUS], RUNNING
        cmp rsp, rsp                            # the same flags on every machine
        each_register fill
        call [rip + TARGET]
        each_register keep
        mov eax, RETURNED
leave:
        mov [rip + STATUS], rax
        mov [rip + DETAIL], rdi
        mov rsp, [rip + HOST_RSP]
        cld
        .irp reg, r15, r14, r13, r12, rbp, rbx
        pop \reg
        .endr
        ret

# Every extern comes here, with its number in rax. The script has a record for each call that the
# interpreter made: what to expect, what to give back, and room for what is seen.
        .set NUMBER, 0
        .set STACK_BYTES, 8
        .set AREA_BYTES, 16
        .set SEEN, 24                           # rsp, 6 general registers, 8 xmm
        .set RETURN_ADDRESS, SEEN + 56 + 128
        .set LINKED, RETURN_ADDRESS + 8         # where the innermost link has a return address
        .set GIVEN, LINKED + 8                  # rax, rdx, xmm0, xmm1
        .set VARIABLE_PART, GIVEN + 48          # the stack arguments, then the result area
extern:
        mov r11, [rip + SCRIPT]
        cmp rax, [r11 + NUMBER]
        jne wrong_call
        .set place, SEEN
        .irp reg, rsp, rdi, rsi, rdx, rcx, r8, r9
        mov [r11 + place], \reg
        .set place, place + 8
        .endr
        .irp number, 0, 1, 2, 3, 4, 5, 6, 7
        movups [r11 + place], xmm\number
        .set place, place + 16
        .endr
        mov rax, [rsp]
        mov [r11 + RETURN_ADDRESS], rax
        mov rax, [rip + LINKS]
        mov rax, [rax]
        test rax, rax
        je 0f
        mov rax, [rax + 8]
0:      mov [r11 + LINKED], rax

        # A callee owns its stack arguments and the caller-saved registers, and this one ruins them.
        movabs r10, 0xdeadbeefcafef00d
        lea rsi, [r11 + VARIABLE_PART]
        xor ecx, ecx
1:      cmp rcx, [r11 + STACK_BYTES]
        je 2f
        mov rax, [rsp + rcx + 8]
        mov [rsi + rcx], rax
        mov [rsp + rcx + 8], r10
        add rcx, 8
        jmp 1b
2:      add rsi, rcx
        mov rax, [r11 + GIVEN]
        xor ecx, ecx
3:      cmp rcx, [r11 + AREA_BYTES]
        je 4f
        mov rax, [rsi + rcx]
        mov [rdi + rcx], rax
        mov rax, rdi
        add rcx, 8
        jmp 3b
4:      add rsi, rcx
        mov [rip + SCRIPT], rsi
        mov rdx, [r11 + GIVEN + 8]
        movups xmm0, [r11 + GIVEN + 16]
        movups xmm1, [r11 + GIVEN + 32]
        .irp reg, rcx, rsi, rdi, r8, r9, r11
        mov \reg, r10
        .endr
        .irp number, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movq xmm\number, r10
        .endr
        ret
wrong_call:
        mov rdi, rax
        mov eax, WRONG_CALL
        jmp leave

# The handler of faults and of the CPU timer, with the signal's number in edi.
signal:
        mov eax, SIGNALLED
        cmp qword ptr [rip + STATUS], RUNNING
        je leave
        cmp edi, SIGVTALRM
        jne host_fault
        ret
host_fault:
        mov eax, SYS_EXIT_GROUP
        syscall

default_mxcsr:
        .long 0x1f80
