#include <memreel/guard.h>
#include <stdio.h>

int main(void) { puts(memreelGuardMethodName(memreelGuardInstall())); }
