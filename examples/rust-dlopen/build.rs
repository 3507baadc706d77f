fn main() {
    clbake::Build::new().file("../saxpy.cl").icd(true).compile("kernels");
}
