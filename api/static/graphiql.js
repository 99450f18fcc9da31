const url = location.pathname;

// A graphql-sse client has the interface that GraphiQL expects of a WebSocket's.
function fetcher(operation, options) {
  const wsClient = graphqlSse.createClient({ url, headers: options?.headers });
  return GraphiQL.createFetcher({ url, wsClient, enableIncrementalDelivery: false })(operation, options);
}

ReactDOM.createRoot(document.getElementById("editor")).render(
  React.createElement(GraphiQL, {
    fetcher,
    defaultQuery: document.getElementById("example").textContent.trim() + "\n",
  }),
);
