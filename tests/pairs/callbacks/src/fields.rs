//! Callbacks that a struct keeps.

pub struct Timer {
    left: i32,
    expired: Option<Box<dyn FnMut(i32)>>,
}

impl Timer {
    #[keq::equivalent_to("c/fields.c", "timer_tick")]
    pub fn tick(&mut self) {
        if self.left > 0 {
            self.left -= 1;
            if let (0, Some(expired)) = (self.left, &mut self.expired) {
                expired(1);
            }
        }
    }

    #[keq::equivalent_to("c/fields.c", "timer_tick")]
    pub fn tick_once(&mut self) {
        if self.left > 0 {
            self.left -= 1;
            if let Some(mut expired) = self.expired.take_if(|_| self.left == 0) {
                expired(1);
            }
        }
    }

    #[keq::equivalent_to("c/fields.c", "timer_set")]
    #[keq::equivalent_to("c/fields.c", "timer_set_function")]
    pub fn set(&mut self, expired: Option<Box<dyn FnMut(i32)>>) {
        self.expired = expired;
    }

    #[keq::equivalent_to("c/fields.c", "timer_set")]
    pub fn set_generic(&mut self, expired: impl FnMut(i32) + 'static) {
        self.expired = Some(Box::new(expired));
    }

    #[keq::equivalent_to("c/fields.c", "timer_set")]
    pub fn set_wrapped(&mut self, mut expired: impl FnMut(i32) + 'static) {
        self.expired = Some(Box::new(move |x| expired(x + 1)));
    }

    #[keq::equivalent_to("c/fields.c", "timer_set")]
    pub fn set_if_none(&mut self, expired: Box<dyn FnMut(i32)>) {
        self.expired.get_or_insert(expired);
    }

    #[keq::equivalent_to("c/fields.c", "timer_clear")]
    pub fn clear(&mut self) {
        self.expired = None;
    }
}

#[keq::represents("c/fields.c", "struct parser")]
pub struct Parser {
    depth: i32,
    #[keq(c = "on_open")]
    open: fn(i32),
    #[keq(c = "on_close")]
    close: fn(i32),
}

impl Parser {
    #[keq::equivalent_to("c/fields.c", "parser_feed")]
    pub fn feed(&mut self, c: u8) {
        match c {
            b'(' => (self.open)(self.depth),
            b')' => (self.close)(self.depth),
            _ => {}
        }
    }

    #[keq::equivalent_to("c/fields.c", "parser_feed")]
    pub fn feed_swapped(&mut self, c: u8) {
        match c {
            b')' => (self.open)(self.depth),
            b'(' => (self.close)(self.depth),
            _ => {}
        }
    }

    /// In C, the other callback gets the new user data too.
    #[keq::equivalent_to("c/fields.c", "parser_set_open")]
    pub fn set_open(&mut self, open: fn(i32)) {
        self.open = open;
    }
}

#[keq::equivalent_to("c/fields.c")]
pub fn run(h: &dyn Fn(i32), x: i32) {
    h(x);
}

static mut HOOK: Option<fn(i32)> = None;

#[keq::equivalent_to("c/fields.c", globals(hook = HOOK))]
pub fn fire_twice(x: i32) {
    for _ in 0..2 {
        if let Some(hook) = unsafe { HOOK } {
            hook(x);
        }
    }
}

/// The hook may remove itself.
#[keq::equivalent_to("c/fields.c", "fire_twice", globals(hook = HOOK))]
pub fn fire_twice_unchecked(x: i32) {
    if let Some(hook) = unsafe { HOOK } {
        hook(x);
        hook(x);
    }
}
