#[keq::represents("c/options.c", "struct fuel",
    invariant = Self::is_sound(self),
    c_fields(left = self.tank - self.burnt, magic = 7),
    c_ignores(looks))]
pub struct Fuel {
    tank: u32,
    burnt: u32,
    #[keq(skip)]
    pub warned: bool,
}

impl Fuel {
    pub fn is_sound(&self) -> bool {
        self.burnt <= self.tank
    }

    #[keq::equivalent_to("c/options.c", "fuel_left")]
    pub fn left(&mut self) -> u32 {
        self.warned = true;
        self.tank - self.burnt
    }

    #[keq::equivalent_to("c/options.c", "fuel_left")]
    pub fn left_unless_warned(&mut self) -> u32 {
        if self.warned { 0 } else { self.left() }
    }

    #[keq::equivalent_to("c/options.c", "fuel_refill")]
    pub fn refill(&mut self) {
        self.burnt = 0;
    }

    #[keq::equivalent_to("c/options.c", "fuel_drain")]
    pub fn drain(&mut self) {
        self.tank = 0;
    }
}

#[keq::represents("c/options.c", "struct ticket", c_invariant = "self->row >= -1")]
pub struct Ticket {
    #[keq(none = NO_SEAT)]
    seat: Option<u16>,
    #[keq(none = -1)]
    row: Option<u32>,
    #[keq(c = "sale.price")]
    price: i32,
}

impl Ticket {
    #[keq::equivalent_to("c/options.c", "ticket_is_standing", domain = "common")]
    pub fn is_standing(&self) -> bool {
        self.seat.is_none()
    }

    #[keq::equivalent_to("c/options.c", "ticket_is_standing", domain = "common")]
    pub fn has_no_seat_number(&self) -> bool {
        self.seat.unwrap_or(0) == 0
    }

    #[keq::equivalent_to("c/options.c", "ticket_row", domain = "common")]
    pub fn row(&self) -> i32 {
        self.row.map_or(self.price, |row| row as i32)
    }
}

#[keq::represents("c/options.c", "struct board", drop = "board_free")]
pub struct Board {
    side: u8,
    #[keq(len = "2 * self->side")]
    cells: Vec<i32>,
}

impl Board {
    #[keq::equivalent_to("c/options.c", "board_corner")]
    pub fn corner(&self) -> i32 {
        self.cells.last().copied().unwrap_or(0)
    }

    #[keq::equivalent_to("c/options.c", "board_corner")]
    pub fn other_corner(&self) -> i32 {
        self.cells.first().copied().unwrap_or(0)
    }
}

/// Its C destructor leaks the body.
#[keq::represents("c/options.c", "struct note", drop = "note_free")]
pub struct Note {
    pub title: std::ffi::CString,
    pub body: std::ffi::CString,
}

#[keq::represents("c/options.c", "struct span", c_ignores(unused))]
pub struct Span(#[keq(c = "first", end = "past")] Vec<i16>);

impl Span {
    #[keq::equivalent_to("c/options.c", "span_count")]
    pub fn count(&self) -> i64 {
        self.0.len() as i64
    }

    #[keq::equivalent_to("c/options.c", "span_count")]
    pub fn bytes(&self) -> i64 {
        size_of_val(&self.0[..]) as i64
    }
}

#[keq::represents("c/options.c", "struct bytes", with(T = u8), drop = "bytes_free")]
#[keq::represents("c/options.c", "struct words", with(T = u32), drop = "words_free")]
pub struct Stack<T> {
    #[keq(c = "at", len = "self->top", cap = "room")]
    items: Vec<T>,
}

impl<T: Copy + Into<i64>> Stack<T> {
    #[keq::equivalent_to("c/options.c", "bytes_peek", with(T = u8))]
    #[keq::equivalent_to("c/options.c", "words_peek", with(T = u32))]
    pub fn peek(&self) -> i64 {
        self.items.last().map_or(-1, |&it| it.into())
    }

    #[keq::equivalent_to("c/options.c", "words_peek", with(T = u8))]
    pub fn peek_at_another(&self) -> i64 {
        self.peek()
    }
}
