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
