//! Days of the Gregorian calendar.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: u16,
    pub month: u8,
    pub day: u8,
}

#[keq::equivalent_to("c/ledger.c")]
fn is_leap_year(year: u16) -> bool {
    year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
}

#[keq::equivalent_to("c/ledger.c", returns = |days| days.unwrap_or(0))]
pub fn days_in_month(year: u16, month: u8) -> Option<u8> {
    match month {
        2 if is_leap_year(year) => Some(29),
        2 => Some(28),
        4 | 6 | 9 | 11 => Some(30),
        1..=12 => Some(31),
        _ => None,
    }
}

impl Date {
    #[keq::equivalent_to("c/ledger.c", "date_is_valid")]
    pub fn is_valid(&self) -> bool {
        days_in_month(self.year, self.month).is_some_and(|last| (1..=last).contains(&self.day))
    }

    #[keq::equivalent_to("c/ledger.c", "date_pack")]
    pub fn pack(&self) -> u32 {
        let [high, low] = self.year.to_be_bytes();
        u32::from_be_bytes([high, low, self.month, self.day])
    }

    #[keq::equivalent_to("c/ledger.c", "date_unpack")]
    pub fn unpack(packed: u32) -> Self {
        let [high, low, month, day] = packed.to_be_bytes();
        let year = u16::from_be_bytes([high, low]);
        Self { year, month, day }
    }

    #[keq::equivalent_to("c/ledger.c", "date_compare")]
    pub fn compare(&self, other: &Self) -> Ordering {
        self.cmp(other)
    }

    /// Counts from 1.
    #[keq::equivalent_to("c/ledger.c", "date_day_of_year", requires = self.is_valid())]
    pub fn day_of_year(&self) -> u16 {
        let earlier = (1..self.month).filter_map(|month| days_in_month(self.year, month));
        earlier.map(u16::from).sum::<u16>() + u16::from(self.day)
    }

    /// Moves on to the next day.
    #[keq::equivalent_to("c/ledger.c", "date_advance", requires = self.is_valid())]
    pub fn advance(&mut self) {
        let Self { year, month, day } = *self;
        (self.year, self.month, self.day) = match (month, day) {
            (12, 31) => (year.wrapping_add(1), 1, 1),
            _ if days_in_month(year, month) == Some(day) => (year, month + 1, 1),
            _ => (year, month, day + 1),
        };
    }
}
