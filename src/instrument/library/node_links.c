// A red-black tree and a doubly linked list in the layout of libstdc++'s nodes. See node_links.h.
//
// A tree's header is a red node whose parent is the root, and whose children are the first and the last node. The
// root's parent is the header. A list is a ring that includes its header.
#include <stdbool.h>
#include <stddef.h>

#define HELPER static inline __attribute__((always_inline))

enum Colour { RED, BLACK };
enum Side { LEFT, RIGHT };

struct Node {
  enum Colour colour;
  struct Node *parent;
  struct Node *child[2];
};

HELPER bool is_red(const struct Node *node) { return node && node->colour == RED; }

HELPER struct Node *outermost(struct Node *node, size_t side) {
  for (struct Node *next = node->child[side]; next; next = node->child[side])
    node = next;
  return node;
}

HELPER struct Node *neighbour(struct Node *node, size_t side) {
  if (node->child[side])
    return outermost(node->child[side], !side);
  struct Node *above = node->parent;
  for (; above->child[side] == node; above = above->parent)
    node = above;
  // From a root that is also the last node, the climb goes through the header and one step too far.
  return side == RIGHT && node->child[RIGHT] == above ? node : above;
}

struct Node *memreel_tree_next(struct Node *node) { return neighbour(node, RIGHT); }

struct Node *memreel_tree_previous(struct Node *node) {
  const bool is_header = node->colour == RED && node->parent->parent == node;
  return is_header ? node->child[RIGHT] : neighbour(node, LEFT);
}

/// Makes the link that leads down to `old` lead to `heir`, which may be null. Returns their parent.
HELPER struct Node *take_place(struct Node *old, struct Node *heir, struct Node *header) {
  struct Node *parent = old->parent;
  *(parent == header ? &header->parent : &parent->child[parent->child[LEFT] != old]) = heir;
  if (heir)
    heir->parent = parent;
  return parent;
}

HELPER void adopt(struct Node *parent, size_t side, struct Node *child) {
  parent->child[side] = child;
  if (child)
    child->parent = parent;
}

/// Moves `node` down to that side, and returns the child that comes up.
HELPER struct Node *rotate(struct Node *node, size_t side, struct Node *header) {
  struct Node *risen = node->child[!side];
  adopt(node, !side, risen->child[side]);
  take_place(node, risen, header);
  adopt(risen, side, node);
  return risen;
}

void memreel_tree_insert(bool goes_left, struct Node *node, struct Node *parent, struct Node *header) {
  node->colour = RED;
  node->child[LEFT] = NULL;
  node->child[RIGHT] = NULL;
  adopt(parent, !goes_left, node);
  if (parent == header)
    header->parent = header->child[RIGHT] = node;
  else if (parent == header->child[!goes_left])
    header->child[!goes_left] = node;

  while (parent != header && parent->colour == RED) {
    struct Node *grandparent = parent->parent;
    const size_t side = grandparent->child[LEFT] != parent;
    struct Node *uncle = grandparent->child[!side];
    grandparent->colour = RED;
    if (!is_red(uncle)) {
      if (parent->child[!side] == node)
        parent = rotate(parent, side, header);
      parent->colour = BLACK;
      rotate(grandparent, !side, header);
      return;
    }
    parent->colour = uncle->colour = BLACK;
    node = grandparent;
    parent = node->parent;
  }
  if (parent == header)
    node->colour = BLACK;
}

/// The paths through `node`, which may be null, have one black node too few.
HELPER void restore_blacks(struct Node *node, struct Node *parent, struct Node *header) {
  for (; parent != header && !is_red(node); node = parent, parent = node->parent) {
    const size_t side = parent->child[LEFT] != node;
    struct Node *sibling = parent->child[!side];
    if (sibling->colour == RED) {
      sibling->colour = BLACK;
      parent->colour = RED;
      rotate(parent, side, header);
      sibling = parent->child[!side];
    }
    if (!is_red(sibling->child[!side])) {
      sibling->colour = RED;
      if (!is_red(sibling->child[side]))
        continue;
      sibling = rotate(sibling, !side, header);
    }
    sibling->colour = parent->colour;
    parent->colour = sibling->child[!side]->colour = BLACK;
    rotate(parent, side, header);
    return;
  }
  if (node)
    node->colour = BLACK;
}

struct Node *memreel_tree_erase(struct Node *node, struct Node *header) {
  struct Node *orphan = NULL; // moves up to where a node has left
  struct Node *parent = NULL; // of that place
  enum Colour lost = node->colour;
  if (node->child[LEFT] && node->child[RIGHT]) {
    struct Node *heir = outermost(node->child[RIGHT], LEFT);
    orphan = heir->child[RIGHT];
    parent = heir;
    if (heir->parent != node) {
      parent = take_place(heir, orphan, header);
      adopt(heir, RIGHT, node->child[RIGHT]);
    }
    adopt(heir, LEFT, node->child[LEFT]);
    take_place(node, heir, header);
    const enum Colour kept = lost;
    node->colour = lost = heir->colour;
    heir->colour = kept;
  } else {
    orphan = node->child[!node->child[LEFT]];
    parent = take_place(node, orphan, header);
    for (size_t side = LEFT; side <= RIGHT; ++side)
      if (header->child[side] == node)
        header->child[side] = orphan ? outermost(orphan, side) : parent;
  }
  if (lost == BLACK)
    restore_blacks(orphan, parent, header);
  return node;
}

struct Link {
  struct Link *next;
  struct Link *previous;
};

HELPER void join(struct Link *first, struct Link *second) {
  first->next = second;
  second->previous = first;
}

void memreel_list_insert(struct Link *link, struct Link *before) {
  join(before->previous, link);
  join(link, before);
}

void memreel_list_erase(struct Link *link) { join(link->previous, link->next); }

void memreel_list_splice(struct Link *before, struct Link *first, struct Link *end) {
  if (before == end)
    return;
  struct Link *last = end->previous;
  join(first->previous, end);
  join(before->previous, first);
  join(last, before);
}

void memreel_list_reverse(struct Link *header) {
  struct Link *link = header;
  do {
    struct Link *next = link->next;
    link->next = link->previous;
    link->previous = next;
    link = next;
  } while (link != header);
}

/// Gives `header` the nodes from `first` to `last`, which were those of `former`.
HELPER void take_nodes(struct Link *header, struct Link *first, struct Link *last, const struct Link *former) {
  join(header, first == former ? header : first);
  join(first == former ? header : last, header);
}

void memreel_list_swap(struct Link *one, struct Link *other) {
  struct Link *first = one->next;
  struct Link *last = one->previous;
  take_nodes(one, other->next, other->previous, other);
  take_nodes(other, first, last, one);
}
