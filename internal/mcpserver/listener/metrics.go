package listener

import (
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// metrics are open to whoever reaches the port, so no label names a caller, a server or a tool.
type metrics struct {
	registry     *prometheus.Registry
	requests     *prometheus.CounterVec
	openRequests prometheus.Gauge
	calls        *prometheus.CounterVec
	callSeconds  *prometheus.HistogramVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	in := promauto.With(registry)
	return &metrics{
		registry: registry,
		requests: in.NewCounterVec(prometheus.CounterOpts{
			Name: "toolcrib_http_requests_total", Help: "HTTP requests answered.",
		}, []string{"route", "status"}),
		openRequests: in.NewGauge(prometheus.GaugeOpts{
			Name: "toolcrib_http_open_requests", Help: "HTTP requests and streams that are open.",
		}),
		calls: in.NewCounterVec(prometheus.CounterOpts{
			Name: "toolcrib_calls_total", Help: "Calls that passed the door, by kind of entry and outcome.",
		}, []string{"kind", "outcome"}),
		callSeconds: in.NewHistogramVec(prometheus.HistogramOpts{
			Name: "toolcrib_call_duration_seconds", Help: "How long calls took.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
		}, []string{"kind"}),
	}
}

// CountCall adds a finished call to the metrics.
func (l *Listener) CountCall(kind catalog.Kind, outcome catalog.Code, took time.Duration) {
	l.metrics.calls.WithLabelValues(string(kind), string(outcome)).Inc()
	l.metrics.callSeconds.WithLabelValues(string(kind)).Observe(took.Seconds())
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// observe counts and logs each request. It logs the route and not the path,
// which may hold a login link's secret.
func (m *metrics) observe(log *slog.Logger, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, recorder := time.Now(), &statusRecorder{ResponseWriter: w, status: http.StatusOK}
		m.openRequests.Inc()
		defer m.openRequests.Dec()
		next.ServeHTTP(recorder, r)
		route := strings.TrimSuffix(strings.TrimPrefix(r.Pattern, "GET "), "/{$}")
		m.requests.WithLabelValues(route, strconv.Itoa(recorder.status)).Inc()
		level := slog.LevelDebug
		switch recorder.status {
		case http.StatusUnauthorized, http.StatusForbidden, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusTooManyRequests:
			level = slog.LevelInfo
		}
		if log.Enabled(r.Context(), level) {
			log.Log(r.Context(), level, "request", "method", r.Method, "route", route, "status", recorder.status, "from", r.RemoteAddr,
				"ms", time.Since(start).Milliseconds(), wire.MetaTraceParent, catalog.Clip(r.Header.Get(wire.MetaTraceParent), 100))
		}
	})
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an http.ResponseController flush and set deadlines.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
