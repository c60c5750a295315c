package psy

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"
)

const (
	maxReportBytes = 32 << 10
	maxObservers   = 5000
)

// A refusal is a report that will never be accepted, so that the page need not send it again.
type refusal struct{ error }

// A site answers observers' browsers. It never sees or keeps their addresses.
type site struct {
	token   string
	page    []byte
	stimuli *pack
	// store returns once a report is on the disk. It gives 0 or 1 for feedback, or else NaN.
	store func(report) (feedback float64, err error)
	// arrivals numbers the schedules that are handed out.
	arrivals atomic.Int64

	downloads, newcomers *rate.Limiter
	mutex                sync.Mutex
	observers            map[string]*rate.Limiter
}

func newSite(token string, page []byte, stimuli *pack, store func(report) (float64, error)) *site {
	return &site{
		token: token, page: page, stimuli: stimuli, store: store,
		downloads: rate.NewLimiter(50, 3000), newcomers: rate.NewLimiter(5, 1000), observers: map[string]*rate.Limiter{},
	}
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	token, name, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch request := r.Method + " " + name; {
	case subtle.ConstantTimeCompare([]byte(strings.ToLower(token)), []byte(s.token)) != 1:
		http.Error(w, "There is no experiment at this address. Check the link.", http.StatusNotFound)
	case !hasSlash:
		w.Header().Set("Location", s.token+"/") // relative, to work behind a proxy
		w.WriteHeader(http.StatusFound)
	case request == "POST answers":
		s.receive(w, r)
	case !s.downloads.Allow():
		http.Error(w, "The experiment is busy. Try again in a moment.", http.StatusTooManyRequests)
	case request == "GET ":
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(s.page) // a browser that has gone asks again
	case request == "GET stimuli":
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Length", fmt.Sprint(s.stimuli.bytes))
		_ = s.stimuli.write(w) // the page notices a short one
	case request == "POST schedule":
		respond(w, s.arrivals.Add(1)-1)
	default:
		http.NotFound(w, r)
	}
}

func respond(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}

func (s *site) receive(w http.ResponseWriter, r *http.Request) {
	var sent report
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxReportBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
		http.Error(w, "the answer did not arrive whole", http.StatusRequestTimeout)
		return
	}
	if err == nil {
		err = json.Unmarshal(body, &sent)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	if !s.admit(observerOf(sent.Key)) {
		http.Error(w, "too many answers or observers", http.StatusTooManyRequests)
		return
	}
	feedback, err := s.store(sent)
	switch _, refused := errors.AsType[refusal](err); {
	case refused:
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	case err != nil:
		http.Error(w, "the answer could not be stored", http.StatusServiceUnavailable)
	case math.IsNaN(feedback):
		respond(w, map[string]bool{"stored": true})
	default:
		respond(w, map[string]bool{"stored": true, "correct": feedback == 1})
	}
}

// admit lets each observer send far more than a person can, so that a backlog clears quickly.
func (s *site) admit(observer string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.observers[observer] == nil {
		if len(s.observers) >= maxObservers || !s.newcomers.Allow() {
			return false
		}
		s.observers[observer] = rate.NewLimiter(20, 500)
	}
	return s.observers[observer].Allow()
}
