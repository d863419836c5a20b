//! Accounts. Amounts are in cents.

use crate::date::Date;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Current,
    Savings,
    Business,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Frozen,
    NoFunds,
    Overflow,
}

/// The code that C returns for a result.
pub fn status(result: Result<(), Refusal>) -> i32 {
    match result {
        Ok(()) => 0,
        Err(Refusal::Frozen) => -1,
        Err(Refusal::NoFunds) => -2,
        Err(Refusal::Overflow) => -3,
    }
}

#[derive(Clone, Debug)]
pub struct Account {
    pub kind: Kind,
    pub opened: Date,
    pub balance: i64,
    pub overdraft_limit: u32,
    pub frozen: bool,
}

impl Account {
    #[keq::equivalent_to("c/ledger.c", "account_open", out(a))]
    pub fn open(kind: Kind, today: Date) -> Self {
        Self {
            kind,
            opened: today,
            balance: 0,
            overdraft_limit: if kind == Kind::Business { 500_000 } else { 0 },
            frozen: false,
        }
    }

    #[keq::equivalent_to("c/ledger.c", "account_monthly_fee")]
    pub fn monthly_fee(&self) -> u32 {
        let for_low_balance = if self.balance < 100_000 { 250 } else { 0 };
        match self.kind {
            _ if self.frozen => 0,
            Kind::Savings => 0,
            Kind::Current => for_low_balance,
            Kind::Business => 1000 + for_low_balance,
        }
    }

    #[keq::equivalent_to("c/ledger.c", "account_covers")]
    pub fn covers(&self, amount: u32) -> bool {
        self.balance.saturating_add(self.overdraft_limit.into()) >= amount.into()
    }

    #[keq::equivalent_to("c/ledger.c", "account_deposit", returns = status)]
    pub fn deposit(&mut self, amount: u32) -> Result<(), Refusal> {
        self.check_active()?;
        let balance = self.balance.checked_add(amount.into());
        self.balance = balance.ok_or(Refusal::Overflow)?;
        Ok(())
    }

    #[keq::equivalent_to("c/ledger.c", "account_withdraw", returns = status)]
    pub fn withdraw(&mut self, amount: u32) -> Result<(), Refusal> {
        self.check_active()?;
        if !self.covers(amount) {
            return Err(Refusal::NoFunds);
        }
        self.balance -= i64::from(amount);
        Ok(())
    }

    /// Changes both accounts or neither.
    #[keq::equivalent_to("c/ledger.c", "account_transfer", returns = status)]
    pub fn transfer(&mut self, to: &mut Self, amount: u32) -> Result<(), Refusal> {
        let mut debited = self.clone();
        debited.withdraw(amount)?;
        to.deposit(amount)?;
        *self = debited;
        Ok(())
    }

    fn check_active(&self) -> Result<(), Refusal> {
        if self.frozen {
            return Err(Refusal::Frozen);
        }
        Ok(())
    }
}
