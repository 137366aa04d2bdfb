; What every compiled game is built around.

; Starts an episode in the memory from %memory to %limit. It is a coroutine: at each `act` it writes the observation to
; %port and returns, and `resume` goes on from there. The coroutine's frame comes first in the memory.
define ptr @start(ptr %port, ptr %memory, ptr %limit) presplitcoroutine {
entry:
  %free = alloca ptr
  %rounds = alloca i64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %frame_size = call i64 @llvm.coro.size.i64()
  %padded_size = add i64 %frame_size, 15
  %aligned_size = and i64 %padded_size, -16
  %first_free = getelementptr i8, ptr %memory, i64 %aligned_size
  store ptr %first_free, ptr %free
  ; THE EPISODE
leave:
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  ret ptr %frame
}

define ptr @resume(ptr %port, ptr %memory, ptr %limit) {
  call void @llvm.coro.resume(ptr %memory)
  ret ptr %memory
}

; The instructions that Python has no operator for.
define internal i64 @c_quotient(i64 %a, i64 %b) alwaysinline {
  %quotient = sdiv i64 %a, %b
  ret i64 %quotient
}

define internal i64 @c_remainder(i64 %a, i64 %b) alwaysinline {
  %may_overflow = icmp eq i64 %b, -1
  %divisor = select i1 %may_overflow, i64 1, i64 %b
  %remainder = srem i64 %a, %divisor
  ret i64 %remainder
}

define internal i64 @c_power_of_two(i64 %count) alwaysinline {
  %power = shl i64 1, %count
  ret i64 %power
}

define internal i64 @c_shifted_right(i64 %a, i64 %count) alwaysinline {
  %shifted = ashr i64 %a, %count
  ret i64 %shifted
}

; numpy's default generator, PCG64 (O'Neill 2014). Its first five words are numpy's `bitgen_t`, so that numpy's own C
; functions can draw from it. Then come the state, the increment, and the unused half of the last 64 bits, or -1.
%pcg = type <{ptr, ptr, ptr, ptr, ptr, i128, i128, i64}>

define internal i128 @pcg_join(i64 %high, i64 %low) {
  %wide_high = zext i64 %high to i128
  %wide_low = zext i64 %low to i128
  %shifted = shl i128 %wide_high, 64
  %joined = or i128 %shifted, %wide_low
  ret i128 %joined
}

define internal i64 @pcg_seed(ptr %generator, i64 %state_high, i64 %state_low, i64 %stream_high, i64 %stream_low) {
  %start = call i128 @pcg_join(i64 %state_high, i64 %state_low)
  %stream = call i128 @pcg_join(i64 %stream_high, i64 %stream_low)
  %doubled = shl i128 %stream, 1
  %increment = or i128 %doubled, 1
  %state = add i128 %increment, %start
  %with_self = insertvalue %pcg <{ptr null, ptr @pcg_64, ptr @pcg_32, ptr @pcg_double, ptr @pcg_64, i128 0, i128 0, i64 -1}>, ptr %generator, 0
  %with_state = insertvalue %pcg %with_self, i128 %state, 5
  %whole = insertvalue %pcg %with_state, i128 %increment, 6
  store %pcg %whole, ptr %generator, align 8
  %unused = call i64 @pcg_64(ptr %generator)
  ret i64 0
}

define internal i64 @pcg_64(ptr %generator) {
  %state_address = getelementptr %pcg, ptr %generator, i64 0, i32 5
  %increment_address = getelementptr %pcg, ptr %generator, i64 0, i32 6
  %old = load i128, ptr %state_address, align 8
  %increment = load i128, ptr %increment_address, align 8
  %product = mul i128 %old, u0x2360ED051FC65DA44385DF649FCCF645
  %state = add i128 %product, %increment
  store i128 %state, ptr %state_address, align 8
  %wide_high = lshr i128 %state, 64
  %high = trunc i128 %wide_high to i64
  %low = trunc i128 %state to i64
  %folded = xor i64 %high, %low
  %rotation = lshr i64 %high, 58
  %bits = call i64 @llvm.fshr.i64(i64 %folded, i64 %folded, i64 %rotation)
  ret i64 %bits
}

define internal i32 @pcg_32(ptr %generator) {
  %spare_address = getelementptr %pcg, ptr %generator, i64 0, i32 7
  %spare = load i64, ptr %spare_address
  %has_spare = icmp sge i64 %spare, 0
  br i1 %has_spare, label %reuse, label %draw
reuse:
  store i64 -1, ptr %spare_address
  %reused = trunc i64 %spare to i32
  ret i32 %reused
draw:
  %bits = call i64 @pcg_64(ptr %generator)
  %high = lshr i64 %bits, 32
  store i64 %high, ptr %spare_address
  %low = trunc i64 %bits to i32
  ret i32 %low
}

define internal double @pcg_double(ptr %generator) {
  %bits = call i64 @pcg_64(ptr %generator)
  %top = lshr i64 %bits, 11
  %whole = sitofp i64 %top to double
  %fraction = fmul double %whole, 0x3CA0000000000000  ; 2 to the -53rd
  ret double %fraction
}

; An obstacle is rarely met.
!0 = !{!"branch_weights", i32 100000, i32 1}
