fn main() {
    let mut cell = 0;
    outside::stamp(&mut cell);
    println!("cargo:rustc-env=FROM_BUILD_SCRIPT={cell:x}");
}
