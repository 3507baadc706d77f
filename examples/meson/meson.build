# meson setup build && meson compile -C build && build/saxpy ../saxpy.cl
project('saxpy', 'c')

archive = custom_target(
  'kernels',
  input: '../saxpy.cl',
  output: 'libkernels.a',
  depfile: 'kernels.deps',
  command: [find_program('clbake'), 'build', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)
kernels = declare_dependency(
  sources: archive,
  compile_args: '-I' + meson.current_build_dir() / 'include',
  dependencies: dependency('threads'),
)

executable('saxpy', '../c/from_source.c', dependencies: kernels)
