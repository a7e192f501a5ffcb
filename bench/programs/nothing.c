// Does nothing, to show the fixed cost of recording.
int main(void) { return 0; }
