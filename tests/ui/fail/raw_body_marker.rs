use axum::body::Body;
use axum::extract::{FromRequest, Request};
use webmcp_axum::webmcp_tool;

struct Package;

impl FromRequest<u8, Body> for Package {
    type Rejection = ();

    async fn from_request(_: Request, _: &u8) -> Result<Self, ()> {
        Ok(Self)
    }
}

#[webmcp_tool]
async fn publish(_package: Package) {}

fn main() {}
