; Every type gives the bytes that memory holds. The page has a fixed address so that the log can be spelled out.
; RUN: %fresh && %opt -passes=memory-trace %s -o traced.bc
; RUN: clang -w -O0 traced.bc -o O0 && ./O0 && FileCheck %s --match-full-lines < memory-traces.log
; RUN: clang -w -O2 traced.bc -o O2 && ./O2 && FileCheck %s --match-full-lines < memory-traces.log
; RUN: rm memory-traces.log && lli traced.bc && FileCheck %s --match-full-lines < memory-traces.log
; RUN: test $(wc -l < memory-traces.log) = $(grep -c '^; CHECK' %s)

declare ptr @mmap(ptr, i64, i32, i32, i32, i64)

define i32 @main() {
  %p = call ptr @mmap(ptr inttoptr (i64 u0x70000000 to ptr), i64 4096, i32 3, i32 u0x32, i32 -1, i64 0)
  %p3 = getelementptr i8, ptr %p, i64 3

; CHECK: [Write] Wrote value 0x1 to address 0x70000000
  store i1 true, ptr %p
; CHECK-NEXT: [Write] Wrote value 0xfffe to address 0x70000000
  store i16 -2, ptr %p
; CHECK-NEXT: [Write] Wrote value 0x3f800000 to address 0x70000000
  store float 1.0, ptr %p
; CHECK-NEXT: [Write] Wrote value 0xd to address 0x70000000
  store <4 x i1> <i1 1, i1 0, i1 1, i1 1>, ptr %p
; CHECK-NEXT: [Write] Wrote value 0x8000000000000000 to address 0x70000000
; CHECK-NEXT: [Write] Wrote value 0x3fff to address 0x70000008
  store x86_fp80 0xK3FFF8000000000000000, ptr %p
; CHECK-NEXT: [Write] Wrote value 0x200000001 to address 0x70000000
; CHECK-NEXT: [Write] Wrote value 0x3 to address 0x70000008
  store <3 x i32> <i32 1, i32 2, i32 3>, ptr %p
; CHECK-NEXT: [Write] Wrote value 0x8877665544332211 to address 0x70000000
; CHECK-NEXT: [Write] Wrote value 0x10ffeeddccbbaa99 to address 0x70000008
  store i128 u0x10ffeeddccbbaa998877665544332211, ptr %p
; CHECK-NEXT: [Read] Read value 0x8877665544332211 from address 0x70000000
; CHECK-NEXT: [Read] Read value 0x10ffeeddccbbaa99 from address 0x70000008
  %pointers = load <2 x ptr>, ptr %p

; An aggregate goes member by member, without its padding.
; CHECK-NEXT: [Read] Read value 0x11 from address 0x70000000
; CHECK-NEXT: [Read] Read value 0x88776655 from address 0x70000004
; CHECK-NEXT: [Read] Read value 0xccbbaa99 from address 0x70000008
; CHECK-NEXT: [Write] Wrote value 0x11 to address 0x70000000
; CHECK-NEXT: [Write] Wrote value 0x88776655 to address 0x70000004
; CHECK-NEXT: [Write] Wrote value 0xccbbaa99 to address 0x70000008
  %aggregate = load {i8, [2 x i32]}, ptr %p
  store {i8, [2 x i32]} %aggregate, ptr %p

; CHECK-NEXT: [Read] Read value 0x8877665544332211 from address 0x70000000
; CHECK-NEXT: [Read] Read value 0xaa99 from address 0x70000008
; CHECK-NEXT: [Write] Wrote value 0x8877665544332211 to address 0x70000003
; CHECK-NEXT: [Write] Wrote value 0xaa99 to address 0x7000000b
  call void @llvm.memmove.p0.p0.i64(ptr %p3, ptr %p, i64 10, i1 false)
; CHECK-NEXT: [Write] Wrote value 0x505050505050505 to address 0x70000000
; CHECK-NEXT: [Write] Wrote value 0x5 to address 0x70000008
  call void @llvm.memset.p0.i32(ptr %p, i8 5, i32 9, i1 false)

; CHECK-NEXT: [Read] Read value 0x5 from address 0x70000000
; CHECK-NEXT: [Write] Wrote value 0xfe to address 0x70000000
  atomicrmw sub ptr %p, i8 7 seq_cst
; CHECK-NEXT: [Read] Read value 0xfe from address 0x70000000
  cmpxchg ptr %p, i8 1, i8 2 seq_cst seq_cst
; CHECK-NEXT: [Read] Read value 0xfe from address 0x70000000
; CHECK-NEXT: [Write] Wrote value 0x3 to address 0x70000000
  cmpxchg ptr %p, i8 -2, i8 3 seq_cst seq_cst

; CHECK-NEXT: [Write] Wrote value 0xa to address 0x70000002
; CHECK-NEXT: [Write] Wrote value 0xc to address 0x70000006
  call void @llvm.masked.store.v4i16.p0(<4 x i16> <i16 9, i16 10, i16 11, i16 12>, ptr %p, i32 2, <4 x i1> <i1 0, i1 1, i1 0, i1 1>)
; CHECK-NEXT: [Read] Read value 0xa from address 0x70000002
  call <2 x i16> @llvm.masked.load.v2i16.p0(ptr %p, i32 2, <2 x i1> <i1 0, i1 1>, <2 x i16> poison)
; CHECK-NEXT: [Write] Wrote value 0xa to address 0x70000000
; CHECK-NEXT: [Write] Wrote value 0xc to address 0x70000002
  call void @llvm.masked.compressstore.v4i16(<4 x i16> <i16 9, i16 10, i16 11, i16 12>, ptr %p, <4 x i1> <i1 0, i1 1, i1 0, i1 1>)
; CHECK-NEXT: [Read] Read value 0xa from address 0x70000000
  call <2 x i16> @llvm.masked.expandload.v2i16(ptr %p, <2 x i1> <i1 0, i1 1>, <2 x i16> poison)
  %places = getelementptr i16, ptr %p, <2 x i64> <i64 8, i64 1>
; CHECK-NEXT: [Write] Wrote value 0x21 to address 0x70000010
  call void @llvm.masked.scatter.v2i16.v2p0(<2 x i16> <i16 33, i16 34>, <2 x ptr> %places, i32 2, <2 x i1> <i1 1, i1 0>)
; CHECK-NEXT: [Read] Read value 0x21 from address 0x70000010
; CHECK-NEXT: [Read] Read value 0xc from address 0x70000002
  call <2 x i16> @llvm.masked.gather.v2i16.v2p0(<2 x ptr> %places, i32 2, <2 x i1> <i1 1, i1 1>, <2 x i16> poison)
  ret i32 0
}

declare void @llvm.masked.store.v4i16.p0(<4 x i16>, ptr, i32, <4 x i1>)
declare <2 x i16> @llvm.masked.load.v2i16.p0(ptr, i32, <2 x i1>, <2 x i16>)
declare void @llvm.masked.scatter.v2i16.v2p0(<2 x i16>, <2 x ptr>, i32, <2 x i1>)
declare <2 x i16> @llvm.masked.gather.v2i16.v2p0(<2 x ptr>, i32, <2 x i1>, <2 x i16>)
