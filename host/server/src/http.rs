//! Responses.

use bytes::Bytes;
use http_body_util::Full;
use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, HeaderValue};

pub(crate) type Response = hyper::Response<Full<Bytes>>;

pub(crate) fn ok(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub(crate) fn json(body: Bytes) -> Response {
    ok("application/json", body)
}

pub(crate) fn text(status: StatusCode, body: impl Into<Bytes>) -> Response {
    let mut response = ok("text/plain; charset=utf-8", body);
    *response.status_mut() = status;
    response
}
