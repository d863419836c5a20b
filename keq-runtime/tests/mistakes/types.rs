#[keq::represents("a.c")]
struct NoType;

#[keq::represents("a.c", "struct a *")]
struct Pointer;

#[keq::represents("a.c", "a")]
fn function() {}

#[keq::represents("a.c", "a", invarient = true)]
struct Misspelt;

#[keq::represents("a.c", "a", invariant = "self->n > 0")]
struct Quoted;

#[keq::represents("a.c", "a", c_fields(n = 1), c_ignores(n))]
struct Twice;

#[keq::represents("a.c", "a", tag = "kind")]
struct Tagged;

#[keq::represents("a.c", "a", drop = a_free)]
struct Unquoted;

#[keq::represents("a.c", "a")]
struct Generic<T>(T);

#[keq::represents("a.c", "a", with(T = u8))]
struct Plain;

#[keq::represents("a.c", "a")]
struct Unknown(#[keq(length = "n")] Vec<u8>);

#[keq::represents("a.c", "a")]
struct NoMember(#[keq(c = "p->q")] u8);

#[keq::represents("a.c", "a")]
struct Flag(#[keq(nul = true)] Vec<u8>);

#[keq::represents("a.c", "a")]
struct Conflict(#[keq(end = "e", len = "n")] Vec<u8>);

#[keq::represents("a.c", "a")]
struct NoList(#[keq(item = "value")] Vec<u8>);

#[keq::represents("a.c", "a")]
struct NoNumber(#[keq(none = 1.5)] Option<u8>);

#[keq::represents("a.c", "a", tag = "kind")]
enum Untagged {
    #[keq(tag = "A")]
    First,
    Second(u8),
}

#[keq::represents("a.c", "a")]
enum NoTagMember {
    #[keq(tag = "A")]
    Only(u8),
}

#[keq::represents("a.c", "a", tag = "kind")]
enum Several {
    #[keq(tag = "A", len = "n")]
    Only(u8, Vec<u8>),
}

fn main() {}
