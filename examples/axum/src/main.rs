//! An axum server on loopback traces the requests of four clients. Look at them with `tsdl spans FOLDER`.

use std::error::Error;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::thread;
use std::time::Duration;

use axum::Router;
use axum::extract::{Path, Request};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::get;
use tokio::net::TcpListener;
use tracing::{Instrument, field, info_span, warn};
use tracing_subscriber::prelude::*;

const CLIENTS: u64 = 4;
const REQUESTS_PER_CLIENT: u64 = 5;
const ORDER_COUNT: u64 = 18;

/// Makes each request a span, which gets its status when that is known.
async fn trace_request(request: Request, next: Next) -> Response {
    let span = info_span!(
        "request",
        path = request.uri().path(),
        status = field::Empty
    );
    let response = next.run(request).instrument(span.clone()).await;
    span.record("status", response.status().as_u16());
    response
}

async fn show_order(Path(order): Path<u64>) -> Result<String, StatusCode> {
    // This stands for a database. The task may go on in another thread after it.
    let query = tokio::time::sleep(Duration::from_millis(10 + order));
    query.instrument(info_span!("query", order)).await;
    if order >= ORDER_COUNT {
        warn!(order, "no such order");
        return Err(StatusCode::NOT_FOUND);
    }
    Ok(format!("order {order}\n"))
}

fn run_client(server: SocketAddr, client: u64) -> io::Result<()> {
    for round in 0..REQUESTS_PER_CLIENT {
        let order = round * CLIENTS + client;
        let mut connection = TcpStream::connect(server)?;
        write!(connection, "GET /orders/{order} HTTP/1.0\r\n\r\n")?;
        connection.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args()
        .nth(1)
        .ok_or("usage: example-axum FOLDER")?;
    let layer = tsdl_tracing::layer(folder)?;
    println!("{}", layer.path().display());
    tracing_subscriber::registry().with(layer).init();

    let runtime = tokio::runtime::Runtime::new()?;
    let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
    let server = listener.local_addr()?;
    let routes = Router::new()
        .route("/orders/{order}", get(show_order))
        .layer(middleware::from_fn(trace_request));
    runtime.spawn(axum::serve(listener, routes).into_future());

    let start_client = |client| thread::spawn(move || run_client(server, client));
    for client in Vec::from_iter((0..CLIENTS).map(start_client)) {
        client.join().map_err(|_| "a client panicked")??;
    }
    Ok(())
}
