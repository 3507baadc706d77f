fn main() {
    clbake::Build::new().file("../saxpy.cl").compile("kernels");
}
