; An ifunc resolver and the program's own hook call untraced copies; other callers still reach the traced function.
; RUN: %opt -passes=memory-trace -S %s | FileCheck %s --implicit-check-not='call void @_TraceMemory' \
; RUN:   --implicit-check-not=__memreel_flush_log

@cell = global i32 0
@dispatch = ifunc void (), ptr @resolve

; CHECK-LABEL: define void @touch()
; CHECK: call void @_TraceMemory(ptr @cell, i64 1, i32 0)
; CHECK-NEXT: call void @touch()
define void @touch() {
  store i32 1, ptr @cell
  call void @touch()
  ret void
}

; CHECK-LABEL: define ptr @resolve()
; CHECK: call void @touch.untraced()
define ptr @resolve() {
  store i32 2, ptr @cell
  call void @touch()
  ret ptr @touch
}

; CHECK-LABEL: define void @_TraceMemory(
; CHECK: call void @touch.untraced()
define void @_TraceMemory(ptr %address, i64 %value, i32 %isLoad) {
  store i32 3, ptr @cell
  call void @touch()
  ret void
}

; CHECK-LABEL: define internal void @touch.untraced()
; CHECK: call void @touch.untraced()
