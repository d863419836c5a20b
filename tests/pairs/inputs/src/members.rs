//! C's anonymous members, to which Rust has to give names, and a bit-field that is too narrow.

#[repr(C)]
#[derive(Clone, Copy)]
pub union Payload {
    pub word: u32,
    pub bytes: [u8; 4],
}

#[repr(C)]
pub struct Corner {
    pub x: i16,
    pub y: i16,
}

#[repr(C)]
pub struct ByPosition {
    pub kind: u8,
    pub corner: Corner,
    pub payload: Payload,
}

pub struct ByName {
    pub payload: Payload,
    pub corner: Corner,
    pub kind: u8,
}

#[keq::equivalent_to("shapes.c", "stamp")]
#[keq::equivalent_to("shapes.c", "stamp_with_x")]
pub fn stamp_by_position(event: &mut ByPosition) {
    event.payload.word = event.corner.y as u32 ^ u32::from(event.kind);
}

#[keq::equivalent_to("shapes.c", "stamp")]
#[keq::equivalent_to("shapes.c", "stamp_with_x")]
pub fn stamp_by_name(event: &mut ByName) {
    event.payload.word = event.corner.y as u32 ^ u32::from(event.kind);
}

pub enum Suit {
    Clubs,
    Diamonds,
    Hearts,
    Spades,
}

pub struct Card {
    pub suit: Suit,
}

#[keq::equivalent_to("shapes.c")]
#[keq::equivalent_to("shapes.c", "is_odd_in_one_bit")]
pub fn is_odd(card: Card) -> bool {
    card.suit as u8 & 1 == 1
}
