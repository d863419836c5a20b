#[keq::represents("c/variants.c", "shape", tag = "form")]
pub enum Shape {
    #[keq(tag = "DOT")]
    Dot,
    #[keq(tag = "DOT + 1", c = "as.length")]
    Line(u32),
    #[keq(tag = BOX, c = "as.box")]
    Box { width: u32, height: u32 },
}

impl Shape {
    #[keq::equivalent_to("c/variants.c", "shape_extent")]
    pub fn extent(&self) -> u32 {
        match *self {
            Self::Dot => 0,
            Self::Line(extent) | Self::Box { height: extent, .. } => extent,
        }
    }

    #[keq::equivalent_to("c/variants.c", "shape_extent")]
    pub fn width(&self) -> u32 {
        match *self {
            Self::Dot => 0,
            Self::Line(extent) | Self::Box { width: extent, .. } => extent,
        }
    }
}

#[derive(Clone, Copy)]
#[keq::represents("c/variants.c", "enum light")]
pub enum Light {
    #[keq(tag = "RED")]
    Stop,
    #[keq(tag = "AMBER")]
    Wait,
    #[keq(tag = 5)]
    Go,
}

impl Light {
    #[keq::equivalent_to("c/variants.c", "light_next")]
    pub fn next(self) -> Self {
        [Self::Go, Self::Stop, Self::Wait][self as usize]
    }

    #[keq::equivalent_to("c/variants.c", "light_next")]
    pub fn previous(self) -> Self {
        self.next().next()
    }
}

#[keq::represents("c/variants.c", "struct cell", tag = "state")]
pub enum Cell {
    #[keq(tag = 0)]
    Free {
        #[keq(c = "as.next", none = u32::MAX)]
        next: Option<u32>,
    },
    #[keq(tag = 1, c = "as.range")]
    Used { high: u32, low: u32 },
}

impl Cell {
    #[keq::equivalent_to("c/variants.c", "cell_low")]
    pub fn low(&self) -> Option<&u32> {
        let Self::Used { low, .. } = self else { return None };
        Some(low)
    }

    #[keq::equivalent_to("c/variants.c", "cell_low")]
    pub fn high(&self) -> Option<&u32> {
        let Self::Used { high, .. } = self else { return None };
        Some(high)
    }
}

pub struct Pool {
    cells: Vec<Cell>,
}

impl Pool {
    #[keq::equivalent_to("c/variants.c", "pool_is_last")]
    pub fn is_last(&self, index: u32) -> bool {
        matches!(self.cells.get(index as usize), Some(Cell::Free { next: None }))
    }

    #[keq::equivalent_to("c/variants.c", "pool_is_last")]
    pub fn is_last_or_far(&self, index: u32) -> bool {
        matches!(self.cells.get(index as usize), Some(Cell::Free { next: None | Some(0xffff_fffe) }))
    }
}
