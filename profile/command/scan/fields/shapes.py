# Runs inside gdb, and tells the command where the types of one module have their pointers.
# gdb_session.c has the lines that come in and go out. No text of the target's is ever evaluated:
# names only go to gdb's functions for looking up.
import contextlib
import functools
import itertools
import re
import time
from typing import Callable, Dict, Iterable, Iterator, List, NamedTuple, Optional, Set, Tuple

import gdb

# gdb's own sys.stdout would take the encoding from the locale.
OUTPUT = open(1, "wb", buffering=0, closefd=False)
MOST_SHAPES = 20000
MOST_SLOTS = 1024
DEEPEST_NESTING = 40
ENDLESS = 1 << 40
WORD = 8
# A slot's flags, as shapes.h has them.
TO_ARRAY, TO_NODE, RAW, WEAK, OPAQUE = 1, 2, 4, 8, 16

# The members of these types go by the name of the user's member around them.
LIBRARY = re.compile(
    r"(std|__gnu_cxx|boost|absl|hashbrown|lock_api|once_cell)::|\((?!anon)|&|"
    r"(core|alloc)::[a-z_]+::"
)
ARRAY_OWNER = re.compile(
    r"std::(__1::)?(vector|deque)<|std::unique_ptr<[^,]*\[\]|&(mut )?\[|alloc::boxed::Box<\["
)
WEAK_OWNER = re.compile(r"std::(__1::)?weak_ptr<|alloc::(rc|sync)::Weak<")
# These keep their first argument as plain bytes: in themselves, or in an array that they point to.
BUFFERS = ("__gnu_cxx::__aligned_buffer", "__gnu_cxx::__aligned_membuf")
UNTYPED_ARRAYS = ("alloc::raw_vec::RawVec", "hashbrown::raw::RawTable")
RUST_CONTAINERS = UNTYPED_ARRAYS + (
    "alloc::vec::Vec",
    "alloc::collections::vec_deque::VecDeque",
    "std::collections::hash::map::HashMap",
)
# These hide pointers in bytes.
OPAQUE_TYPES = ("std::function", "std::variant", "std::any", "std::__1::function")
# libstdc++ links its nodes by a base class, and the value follows that. Its type is this argument.
NODE_OWNERS = {
    "std::_Rb_tree": 1,
    "std::_Hashtable": 1,
    "std::__cxx11::_List_base": 0,
    "std::_Fwd_list_base": 0,
}
NODES = (
    "std::_Rb_tree_node",
    "std::_List_node",
    "std::_Fwd_list_node",
    "std::__detail::_Hash_node",
)

STRUCTS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)
POINTERS = (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)


class Pointee(NamedTuple):
    """A type, and what the library's type around the pointer says of it."""

    type: gdb.Type
    value: Optional[gdb.Type]  # in a node
    flags: int  # of any further pointers


class Slot(NamedTuple):
    offset: int
    repeats: int
    stride: int
    pointee: Optional[Pointee]
    flags: int
    owner: str
    member: str
    member_type: str


class Context(NamedTuple):
    owner: str
    member: str
    member_type: str
    value: Optional[gdb.Type]
    flags: int
    depth: int


def bare(of: gdb.Type) -> gdb.Type:
    return of.strip_typedefs().unqualified()


def name_of(of: gdb.Type) -> str:
    return str(bare(of).name or of.unqualified().name or of)


@functools.lru_cache(maxsize=None)
def without_arguments(name: str) -> str:
    """'std::vector<int>::iterator' gives 'std::vector::iterator'."""
    shorter = re.sub("<[^<>]*>", "", name.replace("->", ""))
    return name if shorter == name else without_arguments(shorter)


def template_of(of: gdb.Type) -> str:
    return without_arguments(name_of(of))


def is_library(of: gdb.Type) -> bool:
    return LIBRARY.match(name_of(of)) is not None


def members_of(of: gdb.Type) -> List[gdb.Field]:
    """Static members and virtual bases have no fixed place, and a vtable's pointer is no member."""
    return [
        field
        for field in bare(of).fields()
        if getattr(field, "bitpos", None) is not None
        and field.type
        and not field.bitsize
        and not field.artificial
    ]


def size_of(of: gdb.Type) -> int:
    # Asking for the members makes gdb find a struct that is only declared here.
    return int(bare(of).sizeof) if bare(of).code not in STRUCTS or bare(of).fields() else 0


def is_node(pointee: Pointee) -> bool:
    return pointee.value is not None and name_of(pointee.type).endswith("_node_base")


def pointee_of(of: gdb.Type, value: Optional[gdb.Type] = None, flags: int = 0) -> Pointee:
    if template_of(of) in NODES:
        value = bare(of).template_argument(0)
        while not name_of(of).endswith("_node_base"):
            of = members_of(of)[0].type
    pointee = Pointee(of, value, flags)
    if bare(of).code in POINTERS:
        return pointee
    return Pointee(of, value if is_node(pointee) else None, 0)


def slot_at(
    offset: int, context: Context, pointee: Optional[Pointee] = None, flags: int = 0, count: int = 1
) -> Slot:
    return Slot(offset, count, WORD, pointee, flags, *context[:3])


def slots_of_pointer(of: gdb.Type, offset: int, context: Context) -> List[Slot]:
    pointee = pointee_of(bare(of).target(), context.value, context.flags & TO_ARRAY)
    flags = context.flags
    if bare(pointee.type).code in POINTERS:
        flags |= TO_ARRAY
    if pointee.value is not None:
        flags = flags & ~RAW | TO_NODE
    if name_of(of).startswith("alloc::boxed::"):
        flags &= ~RAW
    is_known = bare(pointee.type).code in STRUCTS + POINTERS or flags & TO_ARRAY
    return [slot_at(offset, context, pointee if is_known else None, flags)]


def slots_of_array(of: gdb.Type, offset: int, context: Context) -> List[Slot]:
    element = bare(of).target()
    stride = size_of(element)
    count = bare(of).sizeof // stride if stride and bare(of).sizeof else ENDLESS
    slots = []
    for slot in slots_of(element, offset, context) if stride else []:
        if slot.repeats * slot.stride == stride:
            slots.append(slot._replace(repeats=slot.repeats * count))
            continue
        for i in range(min(slot.repeats, 16)):
            slots.append(
                slot._replace(offset=slot.offset + i * slot.stride, repeats=count, stride=stride)
            )
    return slots


def enter_library(of: gdb.Type, context: Context) -> Context:
    name, flags = name_of(of), context.flags & ~RAW
    if template_of(of) in NODE_OWNERS:
        value = bare(of).template_argument(NODE_OWNERS[template_of(of)])
        return context._replace(value=value, flags=flags)
    flags |= TO_ARRAY if ARRAY_OWNER.match(name) else WEAK if WEAK_OWNER.match(name) else 0
    return context._replace(flags=flags)


def enter_member(of: gdb.Type, field: gdb.Field, context: Context) -> Context:
    if field.is_base_class or not field.name:
        return context
    name = re.sub(r"^__(\d+)$", r"\1", field.name)
    return Context(
        context.owner or name_of(of),
        context.member + "." + name if context.member else name,
        field.type.name or str(field.type),
        None,
        RAW,
        context.depth,
    )


def without_doubles(slots: List[Slot]) -> List[Slot]:
    """Where the alternatives of a union or an enum both have a pointer, neither is believed."""
    first: Dict[Tuple[int, int], Slot] = {}
    for slot in slots:
        other = first.setdefault((slot.offset, slot.repeats), slot)
        if other is not slot and not slot.flags & OPAQUE:
            first[slot.offset, slot.repeats] = (
                slot
                if other.flags & OPAQUE
                else other._replace(
                    pointee=None, member=common_path(other.member, slot.member), member_type=""
                )
            )
    return list(first.values())


def common_path(first: str, second: str) -> str:
    common = []
    for a, b in zip(first.split("."), second.split(".")):
        if a != b:
            break
        common.append(a)
    return ".".join(common)


def slots_of_struct(of: gdb.Type, offset: int, context: Context) -> List[Slot]:
    name, of_library = name_of(of), is_library(of)
    if template_of(of) in OPAQUE_TYPES:
        return [slot_at(offset, context, flags=OPAQUE, count=bare(of).sizeof // WORD)]
    if template_of(of) in BUFFERS:
        return slots_of(bare(of).template_argument(0), offset, context)
    if template_of(of) in UNTYPED_ARRAYS:
        pointers = [
            slot
            for field in members_of(of)
            for slot in slots_of(field.type, offset + field.bitpos // 8, context)
            if not slot.flags & OPAQUE
        ]
        element = pointee_of(bare(of).template_argument(0))
        return [slot._replace(pointee=element, flags=TO_ARRAY) for slot in pointers[:1]]
    if of_library:
        context = enter_library(of, context)
    slots = []
    for field in members_of(of):
        inner = context if of_library else enter_member(of, field, context)
        if not field.name and not of_library:
            inner = inner._replace(owner=inner.owner or name)
        slots += slots_of(field.type, offset + field.bitpos // 8, inner)
    return without_doubles(slots[:MOST_SLOTS])


def slots_of(of: gdb.Type, offset: int, context: Context) -> List[Slot]:
    code = bare(of).code
    if context.depth > DEEPEST_NESTING:
        return []
    context = context._replace(depth=context.depth + 1)
    try:
        if code in POINTERS:
            return slots_of_pointer(of, offset, context)
        if code == gdb.TYPE_CODE_ARRAY:
            return slots_of_array(of, offset, context)
        return slots_of_struct(of, offset, context) if code in STRUCTS else []
    except (RuntimeError, IndexError, TypeError):
        return []


class Shape:
    """A type with all that is nested in it laid flat."""

    by_key: Dict[Tuple[object, ...], "Shape"] = {}
    numbered: List["Shape"] = []

    def __init__(self, pointee: Pointee) -> None:
        self.pointee, self.number = pointee, 0
        self.name, self.size, self.value_offset = name_of(pointee.type), size_of(pointee.type), 0
        if is_node(pointee):
            self.name = name_of(pointee.value)
            alignment = max(getattr(pointee.value, "alignof", WORD), WORD)
            self.value_offset = -(-self.size // alignment) * alignment
            self.size = self.value_offset + size_of(pointee.value)
        self.known_slots: Optional[List[Slot]] = None

    @classmethod
    def of(cls, pointee: Pointee) -> "Shape":
        of = bare(pointee.type)
        members = tuple(field.name for field in of.fields()) if of.code in STRUCTS else ()
        key = (
            name_of(pointee.type),
            of.sizeof,
            members,
            pointee.flags,
            None if pointee.value is None else name_of(pointee.value),
        )
        if key not in cls.by_key:
            cls.by_key[key] = Shape(pointee)
        return cls.by_key[key]

    def slots(self) -> List[Slot]:
        if self.known_slots is None:
            of, value, flags = self.pointee
            top = Context("", "", "", value, flags, 0)
            self.known_slots = slots_of(of, 0, top)
            if self.value_offset:
                self.known_slots += slots_of(value, self.value_offset, top._replace(value=None))
            if self.name.startswith("alloc::collections::btree::node::LeafNode<"):
                # An inner node is a leaf, and then the pointers to its children.
                self.known_slots.append(slot_at(self.size, top, self.pointee, TO_NODE, 12))
        return self.known_slots

    def largest_size(self) -> int:
        """It may end with an array of any length, and a node of a hash table with its hash."""
        of = bare(self.pointee.type)
        last = members_of(of)[-1:] if of.code == gdb.TYPE_CODE_STRUCT else []
        if last and bare(last[0].type).code == gdb.TYPE_CODE_ARRAY and last[0].type.sizeof <= 1:
            return ENDLESS
        ends = [slot.offset + (slot.repeats - 1) * slot.stride + WORD for slot in self.slots()]
        return min(max(ends + [self.size + (WORD if self.value_offset else 0)]), ENDLESS)

    def has_fields(self) -> bool:
        return any(slot.member for slot in self.slots())

    def publish(self) -> int:
        if not self.number and self.size and len(Shape.numbered) < MOST_SHAPES:
            Shape.numbered.append(self)
            self.number = len(Shape.numbered)
        return self.number


def say(*words: object) -> None:
    line = "\t".join(re.sub(r"[\0-\37]", "?", str(word)) for word in words)
    OUTPUT.write(line.encode(errors="replace") + b"\n")


def describe(shape: Shape) -> None:
    say(
        "shape",
        shape.number,
        shape.size,
        shape.largest_size(),
        int(bool(shape.value_offset)),
        shape.name,
    )
    for slot in shape.slots():
        target = Shape.of(slot.pointee).publish() if slot.pointee else 0
        say(
            "slot",
            slot.offset,
            min(slot.repeats, ENDLESS),
            slot.stride,
            target,
            slot.flags,
            slot.owner if slot.member else "",
            slot.member,
            slot.member_type,
        )


def targets_of(of: gdb.Type) -> List[Tuple[Shape, Slot]]:
    """What a variable points to, also through a smart pointer: pairs of a shape and a slot."""
    return [
        (Shape.of(slot.pointee), slot) for slot in Shape.of(pointee_of(of)).slots() if slot.pointee
    ]


class Frame(NamedTuple):
    function: gdb.Symbol
    variables: List[gdb.Symbol]
    line: int


# A shape, whether it is an array's, whether it is a guess, and the variable that points to it.
Answer = Tuple[Optional[Shape], bool, bool, str]
NO_ANSWER: Answer = None, False, False, ""

statics_by_address: Dict[int, gdb.Symbol] = {}
known_locals: Set[Tuple[Shape, int]] = set()
has_variables: Set[bool] = set()  # of each place


def note_local(symbol: gdb.Symbol) -> None:
    """What no sample and no pointer gives a type may still be of the type of some variable."""
    if symbol.addr_class == gdb.SYMBOL_LOC_STATIC:
        statics_by_address[int(symbol.value().address)] = symbol
        return
    shape = Shape.of(pointee_of(symbol.type))
    found = [(target, 0) for target, slot in targets_of(symbol.type) if not slot.member]
    for shape, is_on_stack in found + [(shape, 1)]:
        # One pointer is too little to know a struct by, and closures have no name to show.
        if (
            (shape, is_on_stack) not in known_locals
            and shape.has_fields()
            and len(shape.slots()) > 1
            and not re.search("{closure|<lambda|{async", shape.name)
        ):
            known_locals.add((shape, is_on_stack))
            say("local", shape.publish(), is_on_stack, "" if symbol.is_argument else symbol.name)


def scopes_at(address: int) -> Iterator[Tuple[gdb.Symbol, List[gdb.Symbol]]]:
    """Each function there with the variables that are in scope, from the innermost inlined one."""
    variables: List[gdb.Symbol] = []
    block = gdb.block_for_pc(address)
    while block and not block.is_static and not block.is_global:
        variables += [symbol for symbol in block if symbol.is_variable or symbol.is_argument]
        if block.function:
            yield block.function, variables
            variables = []
        block = block.superblock


@functools.lru_cache(maxsize=None)
def frames_at(place: str) -> List[Frame]:
    """A place is an address and the line of each function there, as in 4711,0,0,35. The standard
    library's functions have the line 0."""
    address, *lines = map(int, place.split(","))
    scopes = list(scopes_at(address))
    last = -len(scopes)
    lines = ([0] * len(scopes) + lines)[last:]
    frames = [Frame(*scope, line) for scope, line in zip(scopes, lines)]
    if frames:
        has_variables.add(any(frame.variables for frame in frames))
    for frame in frames:
        for symbol in frame.variables if frame.line else []:
            note_local(symbol)
    return frames


def result_of(function: gdb.Symbol) -> List[gdb.Type]:
    has_result = function.type.code in (gdb.TYPE_CODE_FUNC, gdb.TYPE_CODE_METHOD)
    return [function.type.target()] if has_result else []


def containers_of(frame: Frame) -> List[gdb.Type]:
    """What a function works on, and what it returns."""
    own = [symbol.type for symbol in frame.variables if symbol.name in ("this", "self")]
    return [bare(of).target() if bare(of).code in POINTERS else of for of in own] + result_of(
        frame.function
    )


def first_made(frame: Frame, size: int) -> List[Tuple[Shape, bool]]:
    """An allocator or a smart pointer returns what it allocates. Rust's allocator has no types, but
    the containers above it do. Returns a shape, and whether it is an array's."""
    for result in result_of(frame.function):
        if (
            re.search(r"(^|::)allocate(\(|$)", frame.function.name)
            and bare(result).code in POINTERS
        ):
            return [(shape, not shape.value_offset) for shape, _ in targets_of(result)]
        for shape, slot in targets_of(result):
            if shape.size == size and not slot.member and not slot.flags & TO_ARRAY:
                return [(shape, False)]
    return [
        (shape, True)
        for of in containers_of(frame)
        if template_of(of) in RUST_CONTAINERS
        for shape, _ in targets_of(of)
    ]


def made_by_library(frames: Iterable[Frame], size: int) -> Tuple[Optional[Shape], bool]:
    """Compilers merge the functions for types of one size, and keep the frames of just one type.
    The container that the user called is nearer to the truth."""
    found: Optional[Shape] = None
    is_array = False
    for frame in frames:
        if not found:
            found, is_array = next(iter(first_made(frame, size)), (None, False))
            continue
        alike = {
            shape
            for of in containers_of(frame)
            for shape, slot in targets_of(of)
            if shape.size == found.size
            and not slot.member
            and slot.flags & (TO_NODE if found.value_offset else TO_ARRAY if is_array else 0)
        }
        if len(alike) == 1:
            found = alike.pop()
    return found, is_array


def declared_in(frame: Frame, size: int) -> List[Tuple[Shape, str]]:
    """The variables that are declared on the line of the call, and point to that many bytes."""
    return [
        (shape, symbol.name)
        for symbol in frame.variables
        if symbol.line == frame.line and not symbol.is_argument
        for shape, slot in targets_of(symbol.type)
        if shape.size == size and shape.slots() and not slot.member and not slot.flags & TO_ARRAY
    ]


def within_reach(frame: Frame, size: int) -> Set[Shape]:
    near = [
        shape
        for of in [symbol.type for symbol in frame.variables] + result_of(frame.function)
        for shape, _ in targets_of(of)
    ]
    near += [Shape.of(slot.pointee) for shape in near for slot in shape.slots() if slot.pointee]
    return {shape for shape in near if shape.size == size and shape.has_fields()}


def answer_site(size_text: str, places: str) -> Answer:
    """The size is 0 if it varies. In `struct broker *broker = malloc(sizeof *broker)`, the variable
    points to a type of just the size that was asked for. Without such a variable, the one type of
    that size that the function can reach is a guess."""
    size = int(size_text)
    frames = [frame for place in places.split() for frame in frames_at(place)]
    found, is_array = made_by_library(itertools.takewhile(lambda at: not at.line, frames), size)
    is_guess, variable = False, ""
    for frame in [at for at in frames if at.line] if size and not is_array else []:
        for shape, name in declared_in(frame, size):
            if found in (None, shape):
                found, is_guess, variable = shape, False, name
        if not found and len(within_reach(frame, size)) == 1:
            found, is_guess = within_reach(frame, size).pop(), True
    return found, is_array, is_guess, variable


def static_variables(name: str) -> Iterator[Optional[gdb.Symbol]]:
    function, _, last = name.rpartition("::")
    yield gdb.lookup_global_symbol(name)
    # A static local of C has a number, and one of C++ its function, in its symbol.
    yield from gdb.lookup_static_symbols(re.sub(r"\..*", "", name))
    if function.endswith((")", ") const")):
        for symbol in gdb.lookup_global_symbol(function), gdb.lookup_static_symbol(function):
            if symbol and symbol.is_function:
                yield gdb.lookup_symbol(last, gdb.block_for_pc(int(symbol.value().address)))[0]


def answer_variable(address_text: str, name: str) -> Answer:
    """The address is 0 for a thread-local."""
    address = int(address_text)
    for symbol in [statics_by_address.get(address), *static_variables(name)]:
        if (
            symbol
            and symbol.is_variable
            and (not address or int(symbol.value().address) == address)
        ):
            return Shape.of(pointee_of(symbol.type)), False, False, ""
    return NO_ANSWER


def answer_class(name: str) -> Answer:
    gdb.execute("set language c++", to_string=True)
    try:
        # Clang's debug information has an enumerator where a symbol has its number.
        for spelling in name, name.replace("(__gnu_cxx::_Lock_policy)2", "__gnu_cxx::_S_atomic"):
            with contextlib.suppress(gdb.error):
                return Shape.of(pointee_of(gdb.lookup_type(spelling))), False, False, ""
        return NO_ANSWER
    finally:
        gdb.execute("set language auto", to_string=True)


def answer_main() -> Answer:
    """No sample need have main in its stack. gdb lists no inner blocks, so they are probed for."""
    block = gdb.block_for_pc(int(gdb.lookup_global_symbol("main").value().address))
    for address in range(block.start, block.end, max((block.end - block.start) // 256, 8)):
        for symbol in list(scopes_at(address))[-1][1]:
            note_local(symbol)
    return NO_ANSWER


def answer_all(questions: List[str], seconds: float) -> None:
    """Half of the time is for the questions, which come in the order of their worth."""
    start = time.monotonic()
    say("ready")
    answers: Dict[str, Callable[..., Answer]] = {
        "site": answer_site,
        "variable": answer_variable,
        "class": answer_class,
        "main": answer_main,
    }
    for number, question in enumerate(questions):
        if time.monotonic() > start + seconds / 2:
            break
        kind, *words = question.split("\t")
        try:
            shape, is_array, is_guess, variable = answers[kind](*words)
            if shape:
                say("answer", number, shape.publish(), int(is_array), int(is_guess), variable)
        except Exception:  # Debug information can be odd in any way. That costs one answer.
            continue
    if has_variables == {False} and not Shape.numbered:
        say("untyped")
    # The list grows meanwhile, so the nearest types are described first.
    for shape in Shape.numbered:
        if time.monotonic() > start + seconds:
            break
        try:
            describe(shape)
        except Exception:
            continue
