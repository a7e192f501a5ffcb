; Every address that could become `x + x` is guarded, once; no other is.
; RUN: %opt -mtriple=aarch64-linux-gnu -passes=guard-ir %s | FileCheck %s
; RUN: %opt -mtriple=arm64-apple-macosx -passes=guard-ir,guard-ir %s | FileCheck %s
; RUN: %opt -mtriple=x86_64-linux-gnu -passes=guard-ir %s | FileCheck %s --check-prefix=OTHER
; OTHER-NOT: asm

@table = global [64 x i32] zeroinitializer
@leaked = global [64 x i32] zeroinitializer

; CHECK-LABEL: @accesses(
; CHECK-NEXT: %guard.zero = call i64 asm "", "=r,0"(i64 0)
; CHECK-NEXT: [[A:%.+]] = getelementptr i8, ptr %p, i64 %guard.zero
; CHECK-NEXT: %loaded = load ptr, ptr [[A]]
; CHECK-NEXT: [[B:%.+]] = getelementptr i8, ptr %loaded, i64 %guard.zero
; CHECK-NEXT: store ptr %p, ptr [[B]]
; CHECK-NEXT: [[C:%.+]] = getelementptr i8, ptr %p, i64 %guard.zero
; CHECK-NEXT: atomicrmw xchg ptr [[C]]
; CHECK-NEXT: [[D:%.+]] = getelementptr i8, ptr %p, i64 %guard.zero
; CHECK-NEXT: cmpxchg ptr [[D]], ptr %p, ptr null
define void @accesses(ptr %p) {
  %loaded = load ptr, ptr %p
  store ptr %p, ptr %loaded
  %old = atomicrmw xchg ptr %p, i32 0 monotonic
  %pair = cmpxchg ptr %p, ptr %p, ptr null monotonic monotonic
  ret void
}

; CHECK-LABEL: @calls(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr %guarded{{[0-9]*}}, ptr %guarded{{[0-9]*}}, i64 4
; CHECK: @memcmp(ptr %guarded{{[0-9]*}}, ptr %guarded{{[0-9]*}}, i64 4)
; CHECK: @unknown(ptr byval(i64) %guarded{{[0-9]*}}, ptr %q)
; CHECK: [[V:%.+]] = getelementptr i8, <2 x ptr> %v, i64 %guard.zero
; CHECK-NEXT: @llvm.masked.gather.v2i8.v2p0(<2 x ptr> {{.*}}[[V]],
define void @calls(ptr %p, ptr %q, <2 x ptr> %v, <2 x i1> %mask) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)
  %order = call i32 @memcmp(ptr %p, ptr %q, i64 4)
  call void @unknown(ptr byval(i64) %p, ptr %q)
  %bytes = call <2 x i8> @llvm.masked.gather.v2i8.v2p0(<2 x ptr> %v, i32 1, <2 x i1> %mask, <2 x i8> poison)
  ret void
}

; CHECK-LABEL: @from_null(
; CHECK: %guarded = call ptr asm "", "=r,0"(ptr %p)
; CHECK-NEXT: load i8, ptr %guarded
; CHECK-NEXT: [[P:%.+]] = call ptr asm "", "=r,0"(ptr %p)
; CHECK-NEXT: @accesses(ptr [[P]])
define i8 @from_null(i64 %x) {
  %p = getelementptr i8, ptr null, i64 %x
  %v = load i8, ptr %p
  call void @accesses(ptr %p)
  ret i8 %v
}

; An offset can cancel an address that the program has as a number.
; CHECK-LABEL: @cancelled(
; CHECK: store i8 1, ptr %guarded
; CHECK: store i8 2, ptr %fixed
define void @cancelled(i64 %x) {
  %offset = sub i64 %x, ptrtoint (ptr @leaked to i64)
  %p = getelementptr i8, ptr @leaked, i64 %offset
  store i8 1, ptr %p
  %fixed = getelementptr i8, ptr @leaked, i64 8
  store i8 2, ptr %fixed
  ret void
}

; CHECK-LABEL: @left_alone(
; CHECK-NOT: guard
; CHECK: ret i32
define i32 @left_alone(i64 %i, i1 %c, ptr swifterror %error) {
  %local = alloca [8 x i32]
  %in.local = getelementptr i32, ptr %local, i64 %i
  store i32 1, ptr %in.local
  %in.table = getelementptr i32, ptr @table, i64 %i
  %either = select i1 %c, ptr %in.local, ptr %in.table
  %v = load i32, ptr %either
  store i32 %v, ptr @table
  store ptr null, ptr %error
  ret i32 %v
}

; CHECK-LABEL: @never_optimised(
; CHECK-NEXT: load i8, ptr %p
define i8 @never_optimised(ptr %p) noinline optnone {
  %v = load i8, ptr %p
  ret i8 %v
}

declare i32 @memcmp(ptr, ptr, i64)
declare void @unknown(ptr byval(i64), ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare <2 x i8> @llvm.masked.gather.v2i8.v2p0(<2 x ptr>, i32, <2 x i1>, <2 x i8>)
