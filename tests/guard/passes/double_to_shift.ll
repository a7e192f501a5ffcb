; Only an addition of a value to itself becomes a shift, with its flags and name.
; RUN: %opt -passes=double-to-shift %s | FileCheck %s
; RUN: %opt -passes='function(double-to-shift)' %s | FileCheck %s
; RUN: %opt -passes='guard-ir,double-to-shift' %s | FileCheck %s

; CHECK-LABEL: @flags(
; CHECK-NEXT: %plain = shl i64 %x, 1
; CHECK-NEXT: %signed = shl nsw i64 %plain, 1
; CHECK-NEXT: %unsigned = shl nuw i64 %signed, 1
; CHECK-NEXT: %both = shl nuw nsw i64 %unsigned, 1
; CHECK-NEXT: ret i64 %both
define i64 @flags(i64 %x) {
  %plain = add i64 %x, %x
  %signed = add nsw i64 %plain, %plain
  %unsigned = add nuw i64 %signed, %signed
  %both = add nuw nsw i64 %unsigned, %unsigned
  ret i64 %both
}

; CHECK-LABEL: @types(
; CHECK-NEXT: %narrow = shl i2 %a, 1
; CHECK-NEXT: %vector = shl nsw <2 x i32> %b, {{<i32 1, i32 1>|splat \(i32 1\)}}
; CHECK-NEXT: %scalable = shl <vscale x 2 x i64> %c, {{.*}}i64 1
define void @types(i2 %a, <2 x i32> %b, <vscale x 2 x i64> %c) noinline optnone {
  %narrow = add i2 %a, %a
  %vector = add nsw <2 x i32> %b, %b
  %scalable = add <vscale x 2 x i64> %c, %c
  ret void
}

; CHECK-LABEL: @left_alone(
; CHECK-NEXT: %bit = add i1 %a, %a
; CHECK-NEXT: %bits = add <4 x i1> %b, %b
; CHECK-NEXT: %different = add i64 %x, %y
; CHECK-NEXT: %real = fadd float %f, %f
define void @left_alone(i1 %a, <4 x i1> %b, i64 %x, i64 %y, float %f) {
  %bit = add i1 %a, %a
  %bits = add <4 x i1> %b, %b
  %different = add i64 %x, %y
  %real = fadd float %f, %f
  ret void
}
