// With --gc-sections the unused table goes, and with it the need for `missing`. The used one keeps its name.
void missing(void);
void (*unused_table[])(void) = {missing};

int cell;
int *volatile used_table[] = {&cell, &cell};

int main(void) { used_table[1] = 0; }
