//! The routes, and the middleware that rejects cross-site requests.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use include_dir::{Dir, include_dir};
use miette::Diagnostic;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::context::{RequestContext, STACK_BYTES, WorkbenchData};
use super::watcher::{GrammarState, WatchedGrammar};
use super::{browse, chart, figures, readings, search, treebank};
use crate::pipeline::Limits;
use crate::{Error, Result};

/// How long a request for the next state of the grammar stays open.
const LONG_POLL_TIMEOUT: Duration = Duration::from_secs(25);
const SECURITY_POLICY: &str =
    "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";
static PAGE_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/tools/workbench/page");

#[derive(Clone)]
struct Server {
    grammar: WatchedGrammar,
    data: Arc<WorkbenchData>,
    limits: Limits,
}

/// Serves requests until the process ends.
pub fn serve(
    listener: TcpListener,
    grammar: WatchedGrammar,
    data: WorkbenchData,
    limits: Limits,
) -> Result<()> {
    let mut router = Router::new()
        .route("/api/state", get(wait_for_state))
        .route("/api/parse", create_route(readings::parse_sentence))
        .route("/api/reading", create_route(figures::render_reading))
        .route("/api/generate", create_route(readings::generate_from_reading))
        .route("/api/structure", create_route(figures::get_structure))
        .route("/api/discriminants", create_route(readings::list_discriminants))
        .route("/api/explain", create_route(readings::explain_sentence))
        .route("/api/chart", create_route(chart::get_chart))
        .route("/api/edge", create_route(chart::get_edge))
        .route("/api/rule", create_route(chart::try_rule))
        .route("/api/source", create_route(browse::get_source))
        .route("/api/search", create_route(search::search_corpus))
        .route("/api/names", create_route(browse::search_names))
        .route("/api/definition", create_route(browse::get_definition))
        .route("/api/treebank", create_route(treebank::list_items))
        .route("/api/item", create_route(treebank::get_item))
        .route("/api/save", create_route(treebank::save_item));
    for file in PAGE_FILES.files() {
        let name = file.path().to_string_lossy();
        let (path, media_type) = match name.rsplit_once('.').map(|(_, extension)| extension) {
            Some("html") => ("/".to_owned(), "text/html; charset=utf-8"),
            Some("css") => (format!("/{name}"), "text/css; charset=utf-8"),
            Some("js") => (format!("/{name}"), "text/javascript; charset=utf-8"),
            _ => continue,
        };
        router = router.route(&path, get(([(header::CONTENT_TYPE, media_type)], file.contents())));
    }
    let router = router.layer(from_fn(reject_cross_site)).with_state(Server {
        grammar,
        data: Arc::new(data),
        limits,
    });
    listener.set_nonblocking(true)?;
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().thread_stack_size(STACK_BYTES).build()?;
    Ok(runtime.block_on(async {
        axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
    })?)
}

/// Detects DNS rebinding through `Host`, and cross-site requests through `Origin`. Any port is
/// accepted, because SSH may forward another.
fn is_same_origin(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()) else {
        return false;
    };
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|loopback| name.eq_ignore_ascii_case(loopback))
        && headers.get_all(header::ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
}

async fn reject_cross_site(request: Request, next: Next) -> Response {
    if !is_same_origin(request.headers()) {
        return (StatusCode::FORBIDDEN, "The workbench answers only its own page.\n")
            .into_response();
    }
    let mut response = next.run(request).await;
    response.headers_mut().extend([
        (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(SECURITY_POLICY)),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
    ]);
    response
}

#[derive(Deserialize)]
struct StateRequest {
    #[serde(default)]
    version: String,
}

/// Waits until the state's version differs from `request.version`, or for
/// [`LONG_POLL_TIMEOUT`].
async fn wait_for_state(
    State(server): State<Server>,
    Query(request): Query<StateRequest>,
) -> Json<GrammarState> {
    let mut receiver = server.grammar.0;
    _ = tokio::time::timeout(
        LONG_POLL_TIMEOUT,
        receiver.wait_for(|state| state.version != request.version),
    )
    .await;
    Json(receiver.borrow().clone())
}

struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Creates a JSON route whose `handler` runs on the blocking thread pool.
fn create_route<R>(handler: fn(&RequestContext, R) -> Result<Value>) -> MethodRouter<Server>
where
    R: DeserializeOwned + Send + 'static,
{
    post(move |State(server): State<Server>, Json(request): Json<R>| async move {
        let GrammarState { loaded, revision, definitions, .. } = server.grammar.0.borrow().clone();
        let cancel = CancelOnDrop(Arc::default());
        let limits = Limits { cancel: Some(cancel.0.clone()), ..server.limits };
        let task = tokio::task::spawn_blocking(move || {
            let grammar = loaded.ok_or_else(|| Error::new("the grammar has not compiled yet"))?;
            let (latest_definitions, data) = (definitions, server.data);
            handler(
                &RequestContext { grammar, revision, latest_definitions, data, limits },
                request,
            )
        });
        match task.await {
            Ok(Ok(response)) => Json(response).into_response(),
            Ok(Err(error)) => {
                let help = error.help().map(|help| format!("; {help}")).unwrap_or_default();
                (StatusCode::UNPROCESSABLE_ENTITY, format!("{error}{help}")).into_response()
            }
            Err(_) => (StatusCode::INTERNAL_SERVER_ERROR, "internal error; please report it")
                .into_response(),
        }
    })
}
