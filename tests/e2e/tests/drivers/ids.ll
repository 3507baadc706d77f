declare i64 @llvm.mycore.id(i32) memory(none) nounwind
declare void @llvm.mycore.barrier() convergent nounwind

define i64 @__clbake_local_id(i32 %dimension) {
  %id = call i64 @llvm.mycore.id(i32 %dimension)
  ret i64 %id
}

define i64 @__clbake_group_id(i32 %dimension) {
  %register = add i32 %dimension, 3
  %id = call i64 @llvm.mycore.id(i32 %register)
  ret i64 %id
}

define void @__clbake_barrier() convergent {
  call void @llvm.mycore.barrier()
  ret void
}
