; Each access is followed by one call, and what is not the program's memory gets none. A second run adds nothing.
; RUN: %opt -passes=memory-trace -S %s | FileCheck %s
; RUN: %opt -passes=memory-trace %s | %opt -passes=memory-trace -S | FileCheck %s

; CHECK-LABEL: define i32 @plain(
; CHECK-NEXT: %old = load i32, ptr %p
; CHECK-NEXT: [[OLD:%.*]] = zext i32 %old to i64, !nosanitize
; CHECK-NEXT: call void @_TraceMemory(ptr %p, i64 [[OLD]], i32 1), !nosanitize
; CHECK-NEXT: store ptr %q, ptr %p
; CHECK-NEXT: [[Q:%.*]] = ptrtoint ptr %q to i64
; CHECK-NEXT: call void @_TraceMemory(ptr %p, i64 [[Q]], i32 0), !nosanitize
; CHECK-NEXT: ret i32 %old
define i32 @plain(ptr %p, ptr %q) {
  %old = load i32, ptr %p
  store ptr %q, ptr %p
  ret i32 %old
}

; CHECK-LABEL: define void @undefined(
; CHECK-NEXT: store <2 x i32> <i32 7, i32 0>, ptr %p
; CHECK: store i64 0, ptr %p
; CHECK-NEXT: call void @_TraceMemory(ptr %p, i64 0, i32 0)
; CHECK: [[PINNED:%.*]] = freeze i64 %sum{{$}}
; CHECK-NEXT: store i64 [[PINNED]], ptr %p
; CHECK-NEXT: call void @_TraceMemory(ptr %p, i64 [[PINNED]], i32 0)
define void @undefined(ptr %p, i64 %n) {
  store <2 x i32> <i32 7, i32 poison>, ptr %p
  store i64 undef, ptr %p
  %sum = add nsw i64 %n, 1
  store i64 %sum, ptr %p
  ret void
}

; CHECK-LABEL: define void @no_new_branches(
; CHECK-NOT: br
; CHECK: call void @memreel.log_if({{.*}}!nosanitize
; CHECK: call void @memreel.log_range({{.*}}!nosanitize
; CHECK-NEXT: ret void
define void @no_new_branches(ptr %p, i64 %n) {
  cmpxchg ptr %p, i64 0, i64 %n seq_cst seq_cst
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: define void @unseen(
; CHECK-NOT: call void @{{_TraceMemory|memreel}}
; CHECK: ret void
define void @unseen(ptr %p, ptr addrspace(256) %segment) {
  %error = alloca swifterror ptr
  store ptr null, ptr %error
  store i32 1, ptr addrspace(256) %segment
  store i32 1, ptr %p, !nosanitize !{}
  store {} zeroinitializer, ptr %p
  %scalable = load <vscale x 4 x i32>, ptr %p
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 0, i1 false)
  ret void
}

; CHECK-LABEL: define void @opted_out(
; CHECK-NEXT: store
; CHECK-NEXT: ret void
define void @opted_out(ptr %p) disable_sanitizer_instrumentation {
  store i32 1, ptr %p
  ret void
}

; CHECK: define weak void @_TraceMemory({{.*}} comdat
; CHECK-NOT: define {{.*}}@_TraceMemory
