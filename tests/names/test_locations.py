"""From names to addresses."""

import re
from pathlib import Path

from names_support import Recording, record_text


def test_paths_lead_to_values(objects: Recording) -> None:
    wanted = {
        "config.limits[2].max": "9", "config.title[3]": "'x'", "config.level": "6", "config.alone": "17",
        "config.as.real": "1.5", "config.inner": "2.5", "config.grid[1][0x2]": "5", "colour": "kGreen",
        "globals::calls": "7", "calls": "7", "count@objects.c:LINE:count": "3", "::numbers[2]": "22",
        "list->head->value": "30", "list->head->next->next->value": "10", "(*list->head).value": "30",
        "list.head.value": "30", "list->anything->value": "20", "cursor[1]": "22", "numbers+8:4": "0x16",
        "heap@objects.c:LINE:node#2.value": "20", "heap@objects.c:LINE:list.head->value": "30",
        "heap@objects.c:LINE:packet#1.words[3]": "4", " dangling->value\n": "77",
    }
    assert {text: objects.locate(text).value for text in wanted} == wanted
    assert objects.locate("*list").type == "List"
    assert objects.locate("config.grid").type == "uint32_t[2][3]"
    assert objects.locate("heap@objects.c:LINE:many#1").type == "Limit[5]"
    assert objects.locate("config.title[8]").address == objects.locate("config.limits").address


def test_cpp_paths_lead_to_values(classes: Recording) -> None:
    wanted = {
        "shapes::total": "1", "other::total": "2", "Circle::made": "3", "mode": "Mode::On", "points[3].y": "8",
        "owned->x": "9", "heap@classes.cpp:LINE:circle#1.shapes::Base::hidden": "5", "inlined::scratch[1]": "1",
        "heap@classes.cpp:LINE:circle#1.hidden": "0", "heap@classes.cpp:LINE:counted#1[2].value": "7",
        "wrapped.grid[1][1]": "12", "wrapped.corner->y": "13", "wrapped.hits": "14", "diamond.common": "15",
        "wholeRight->common": "16",
    }
    before_destructors = classes.writes("inlined::scratch[1]")[0].position
    assert {text: classes.locate(text, before_destructors).value for text in wanted} == wanted
    assert classes.locate("scratch[1]").value == "1"


def test_an_empty_optional_does_not_give_its_last_value(classes: Recording) -> None:
    assert "wrapped.emptied holds no value by then" in classes.refusal("*wrapped.emptied")


def test_a_virtual_base_is_not_sought_where_a_whole_object_would_have_it(classes: Recording) -> None:
    assert "has no field 'common'" in classes.refusal("partOfDiamond->common")


def test_a_freed_block_says_where(objects: Recording) -> None:
    stored = objects.writes("heap@objects.c:LINE:dangling#1.value")[0]
    assert objects.locate("dangling->value", stored.position).released == ""
    block = objects.locate("heap@objects.c:LINE:dangling#1")
    assert block.released and block.released_by == objects.expand("LINE:freed")


def test_a_local_is_its_most_recent_instance(objects: Recording) -> None:
    first, second = objects.writes("locals::outer.max")
    assert objects.locate("outer.max", first.position)[3:6] == ("4", "locals::outer", "")
    assert objects.locate("outer.max").value == "5" and objects.locate("outer.max").released
    # Where the two share their bytes, the later must not show in the earlier.
    assert objects.locate("locals::first[3]").value == "5"
    assert objects.locate("second[1]").value == "-1"
    depths = [objects.locate("mine", write.position).value for write in objects.writes("recurse::mine")]
    assert depths == ["1", "2", "3"]
    assert "no use of recurse::mine up to that position" in objects.refusal("mine", second.position)


def test_variables_that_share_their_bytes_have_their_own_lifetimes(tmp_path: Path) -> None:
    recording = record_text(tmp_path, """#define KEEP(x) __asm__ volatile("" : : "r"(x) : "memory")
        int main(int count, char **words) {
          { int early[8]; early[count] = 1; KEEP(early); }
          { int late[8]; late[count] = 2; KEEP(late); }
        }""", "-O2")
    first, second = recording.accesses
    assert first.address == second.address and (first.name, second.name) == ("main::early[1]", "main::late[1]")
    early, late = recording.locate("early[1]"), recording.locate("late[1]")
    assert (early.value, late.value) == ("1", "2") and early.released == late.born == second.position


def test_a_local_that_only_another_thread_uses_is_found(tmp_path: Path) -> None:
    recording = record_text(tmp_path, """#include <pthread.h>
        void *work(void *at) { *(int *)at = 7; return 0; }
        int main(void) { int shared; pthread_t t; pthread_create(&t, 0, work, &shared); pthread_join(t, 0); }""")
    assert recording.locate("shared").address == recording.writes("main::shared")[0].address


def test_each_thread_has_its_own(objects: Recording) -> None:
    assert "add --thread 1 or --thread 2" in objects.refusal("perThread.max")
    assert [objects.locate("perThread.max", "", "0", thread).value for thread in "12"] == ["1", "2"]
    assert objects.locate("perThread.max", objects.writes("perThread.max")[1].position).value == "2"


def test_addresses_are_taken_as_printed(objects: Recording) -> None:
    printed = objects.output.strip()
    address = objects.locate("config.gap").address
    digits = printed[2:]
    for text in (printed, printed.upper(), f"0x{digits:0>16}", f"(long *) {printed} <config+64>", f"@{printed}: 0",
                 f"$1 = (void (*)(int)) {printed}", f'{printed} "text"'):
        assert objects.locate(text)[:2] == (address, "1")
    assert objects.locate(f"{printed}:0x10")[:2] == (address, "16")
    assert objects.locate("(nil)").address == "0"


def test_candidates_can_be_pasted_back(objects: Recording) -> None:
    for text, count in ("count", 2), ("confg", 1), ("config.limist[2].max", 1), ("heap@object.c:LINE:node#1", 5):
        message = objects.refusal(text)
        choices = re.split(", | or ", re.split("choose |did you mean ", message)[1].rstrip("?"))
        assert len({objects.locate(choice).address for choice in choices}) == count, message
    assert objects.expand("to heap@objects.c:LINE:node#3") in objects.refusal("heap@objects.c:LINE:node")


def test_namesakes_in_namespaces_are_listed(classes: Recording) -> None:
    assert "choose shapes::total or other::total" in classes.refusal("total")


def test_nonsense_is_refused_with_its_cause(objects: Recording) -> None:
    wanted = {
        "": "give a name", "1234": "after 0x", "0x": "after 0x", "0x1ffffffffffffffff": "16 hexadecimal digits",
        "0x10:0": "no bytes", "0xffffffffffffffff:2": "past the last address", "0x10z": "makes no sense",
        "numbers[4]": "lies outside numbers", "numbers[i]": "must be a number", "numbers[1": "bracket is missing",
        "numbers[4611686018427387904]": "lies outside", "(list": "parenthesis is missing", "colour.x": "has no fields",
        "*colour": "no pointer", "list->head->next->next->next->value": "null pointer", "*" * 99 + "list": "too deeply",
        "heap@objects.c:LINE:raw#1.x": "give an offset", "heap@objects.c:LINE:node#4": "has allocated 3 blocks",
        "zzzzzz": "no variable 'zzzzzz'", "x" * 5000: "at most 4096",
    }
    for text, phrase in wanted.items():
        assert phrase in objects.refusal(text), text
    assert "no process 1;" in objects.refusal("config", "", "1")
    assert "no stream 99" in objects.refusal("config", "99:0")
