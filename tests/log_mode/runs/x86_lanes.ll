; x86's own masked and gathering intrinsics take the sign bit as the mask, and signed, scaled indices.
; REQUIRES: avx2
; RUN: %fresh && %opt -passes=memory-trace %s -o traced.bc && clang -w traced.bc -o program && ./program
; RUN: FileCheck %s --match-full-lines < memory-traces.log
; RUN: test $(wc -l < memory-traces.log) = $(grep -c '^; CHECK' %s)

declare ptr @mmap(ptr, i64, i32, i32, i32, i64)

define i32 @main() "target-features"="+avx2" {
  %p = call ptr @mmap(ptr inttoptr (i64 u0x70000000 to ptr), i64 4096, i32 3, i32 u0x32, i32 -1, i64 0)
  %end = getelementptr i8, ptr %p, i64 16
; CHECK: [Write] Wrote value 0x6 to address 0x70000004
; CHECK-NEXT: [Write] Wrote value 0x8 to address 0x7000000c
  call void @llvm.x86.avx2.maskstore.d(ptr %p, <4 x i32> <i32 1, i32 -1, i32 0, i32 -8>, <4 x i32> <i32 5, i32 6, i32 7, i32 8>)
; CHECK-NEXT: [Read] Read value 0x800000000 from address 0x70000008
  call <2 x double> @llvm.x86.avx.maskload.pd(ptr %p, <2 x i64> <i64 0, i64 -1>)
; CHECK-NEXT: [Read] Read value 0x8 from address 0x7000000c
; CHECK-NEXT: [Read] Read value 0x6 from address 0x70000004
  call <4 x float> @llvm.x86.avx2.gather.q.ps(<4 x float> zeroinitializer, ptr %end, <2 x i64> <i64 -1, i64 -3>, <4 x float> <float -0.0, float -1.0, float -1.0, float -1.0>, i8 4)
  ret i32 0
}
