//! The macro by which both adapters get the same setters, with the same documentation.

/// Defines each setter on a settings type, and a macro that repeats them on an adapter's builder,
/// which must keep that type in its field `settings`. A setter's generics go in square brackets.
macro_rules! setters {
    (
        for $settings:ident, forwarded by $forward:ident;
        $(
            $(#[$doc:meta])*
            fn $name:ident$([$($generics:tt)*])?($this:ident $(, $argument:ident: $type:ty)*) $body:block
        )*
    ) => {
        impl $settings {$(
            $(#[$doc])*
            pub fn $name$(<$($generics)*>)?(mut $this $(, $argument: $type)*) -> Self {
                $body
                $this
            }
        )*}

        #[doc(hidden)]
        #[macro_export]
        macro_rules! $forward {
            () => {$(
                $(#[$doc])*
                pub fn $name$(<$($generics)*>)?(mut self $(, $argument: $type)*) -> Self {
                    self.settings = self.settings.$name($($argument),*);
                    self
                }
            )*};
        }
    };
}
