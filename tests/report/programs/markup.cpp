// Names and text that a page would run or lose if it took them for HTML.
struct img {};

template <class Tag>
struct Box {
  volatile int value;
};

Box<img> box;

template <class Tag>
[[gnu::noinline]] void fill(Box<Tag> &target) {
  for (int i = 0; i < 100; ++i)
    target.value = i; // </script><script>document.title = "ran"</script><!-- <img src=x> &amp; @DATA@
}

int main() { fill(box); }
