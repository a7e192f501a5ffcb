; What SROA leaves of `struct Halves { int low[4], high[4]; gone; } halves`, where only the arrays stay in memory.

define i32 @main(i32 %argc) !dbg !3 {
  %low = alloca [4 x i32]
  %high = alloca [4 x i32]
    #dbg_declare(ptr %low, !5, !DIExpression(DW_OP_LLVM_fragment, 0, 128), !6)
    #dbg_declare(ptr %high, !5, !DIExpression(DW_OP_LLVM_fragment, 128, 128), !6)
  %first = getelementptr i32, ptr %low, i32 %argc
  store i32 11, ptr %first, !dbg !6
  %second = getelementptr i32, ptr %high, i32 %argc
  store i32 22, ptr %second, !dbg !6
  ret i32 0, !dbg !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "split.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "main", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{!7})
!5 = !DILocalVariable(name: "halves", scope: !3, file: !1, line: 2, type: !9)
!6 = !DILocation(line: 2, scope: !3)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DICompositeType(tag: DW_TAG_array_type, baseType: !7, size: 128, elements: !{!DISubrange(count: 4)})
!9 = !DICompositeType(tag: DW_TAG_structure_type, name: "Halves", size: 288, elements: !{!10, !11, !12})
!10 = !DIDerivedType(tag: DW_TAG_member, name: "low", baseType: !8, size: 128)
!11 = !DIDerivedType(tag: DW_TAG_member, name: "high", baseType: !8, size: 128, offset: 128)
!12 = !DIDerivedType(tag: DW_TAG_member, name: "gone", baseType: !7, size: 32, offset: 256)
