# make && build/saxpy ../saxpy.cl
CLBAKE ?= clbake

build/saxpy: ../c/from_source.c build/libkernels.a
	$(CC) $(CFLAGS) -Ibuild/include $^ -pthread -o $@

# The + lets clbake share make's job slots.
build/libkernels.a: Makefile
	+$(CLBAKE) build ../saxpy.cl -o build

-include build/kernels.d
