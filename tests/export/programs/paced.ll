; Three stores, with a known number of instructions between them.
@cell = global i64 0

define i32 @main(i32 %count) #0 {
  %start = zext i32 %count to i64
  store volatile i64 %start, ptr @cell
  %a = mul i64 %start, %start
  %b = xor i64 %a, 5
  %c = mul i64 %b, %a
  store volatile i64 %c, ptr @cell
  store volatile i64 %b, ptr @cell
  ret i32 0
}

attributes #0 = { noinline optnone }
