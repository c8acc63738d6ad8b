#[webmcp_actix::webmcp_tool]
async fn upload(_body: actix_web::web::Payload) {}

fn main() {}
