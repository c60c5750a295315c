package download

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	longestWait  = 2 * time.Minute
	maxRedirects = 10
)

// These are variables so that tests need not wait.
var (
	firstWait  = 500 * time.Millisecond
	stallLimit = time.Minute
)

var errUnreachable = errors.New("the connection failed")

func unreachable(err error) bool { return errors.Is(err, errUnreachable) }

type patienceKey struct{}

// Briefly returns a context for downloads that there is another way to do without. They wait no longer
// than the patience for a connection, and try again only once the server has begun to send.
func Briefly(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, patience)
}

// get requests address, with retries. It calls ask before each attempt, and receive with each
// answer that has content or refuses a range; an error from receive also leads to a retry.
func get(ctx context.Context, address string, ask func(http.Header), receive func(*http.Response) error) error {
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", userAgent())
	authorise(request.Request)
	ask(request.Header)
	request.SetResponseHandler(func(response *http.Response) error {
		if !receivable(response) {
			return nil
		}
		return receive(response)
	})

	client := retryablehttp.NewClient()
	client.Logger = nil
	client.RetryWaitMin = firstWait
	patience, brief := ctx.Value(patienceKey{}).(time.Duration)
	client.CheckRetry = func(ctx context.Context, response *http.Response, err error) (bool, error) {
		if brief = brief && (response == nil || !receivable(response)); brief {
			return false, nil
		}
		return shouldRetry(ctx, response, err)
	}
	client.Backoff = announcedWait
	client.PrepareRetry = func(r *http.Request) error { ask(r.Header); return nil }
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	client.HTTPClient.Transport.(*http.Transport).DialContext = dialWithin(cmp.Or(patience, 20*time.Second))
	client.HTTPClient.CheckRedirect = redirect
	defer client.HTTPClient.CloseIdleConnections()

	response, err := client.Do(request)
	if response != nil {
		defer response.Body.Close()
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case isDiskError(err):
		return err
	case err != nil:
		return fmt.Errorf("%w; check that you are online, and HTTPS_PROXY if you need a proxy (%w)", errUnreachable, err)
	case !receivable(response):
		return fmt.Errorf("%s: %s", address, explain(response))
	default:
		return nil
	}
}

// authorise gives the token to a request for Zenodo's own address, and takes it from any other.
func authorise(request *http.Request) {
	request.Header.Del("Authorization")
	if token := os.Getenv("SHEEN_ZENODO_TOKEN"); token != "" && isZenodo(request) {
		request.Header.Set("Authorization", "Bearer "+token)
	}
}

func isZenodo(request *http.Request) bool {
	return strings.HasPrefix(request.URL.String(), site(false)+"/")
}

// redirect is stricter than net/http, which passes a token on to other ports, subdomains and plain HTTP.
func redirect(request *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	authorise(request)
	return nil
}

func receivable(response *http.Response) bool {
	status := response.StatusCode
	return status == http.StatusOK || status == http.StatusPartialContent || status == http.StatusRequestedRangeNotSatisfiable
}

func isDiskError(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}

func userAgent() string {
	version := "devel"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(strings.Trim(info.Main.Version, "()"), version)
	}
	return "sheen/" + version + " (+https://github.com/sheen-lab/sheen)"
}

// shouldRetry gives up at once where waiting would not help, so that being offline is told quickly.
func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if failure, ok := errors.AsType[*net.OpError](err); ok && (failure.Op == "dial" || failure.Op == "proxyconnect") {
		return false, nil
	}
	if isDiskError(err) || wait(0, 0, 0, response) > longestWait {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

func wait(shortest, longest time.Duration, attempt int, response *http.Response) time.Duration {
	if response != nil && response.StatusCode == http.StatusTooManyRequests && response.Header.Get("Retry-After") == "" {
		if reset, err := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64); err == nil {
			return max(time.Until(time.Unix(reset, 0)), shortest)
		}
	}
	return retryablehttp.DefaultBackoff(shortest, longest, attempt, response)
}

func announcedWait(shortest, longest time.Duration, attempt int, response *http.Response) time.Duration {
	duration := wait(shortest, longest, attempt, response)
	if duration >= 3*time.Second {
		fmt.Fprintf(os.Stderr, "The server is busy; trying again in %v.\n", duration.Round(time.Second))
	}
	return duration
}

// explain says what a refusal means and what to do about it.
func explain(response *http.Response) string {
	var answer struct {
		Message   string
		Tombstone struct{ Note string }
	}
	isJSON := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer) == nil
	var meaning string
	switch status := response.StatusCode; {
	case (status == http.StatusForbidden || status == http.StatusUnauthorized) && !isZenodo(response.Request) &&
		!strings.HasPrefix(response.Request.URL.String(), site(true)+"/"):
		meaning = "the server or a proxy has refused the request; try later or from another network"
	case status == http.StatusForbidden && !isJSON:
		meaning = "Zenodo or a proxy has blocked the request, which says nothing about the record; try later or from another network"
	case status == http.StatusForbidden || status == http.StatusUnauthorized:
		meaning = "access is restricted; put a token that allows it in SHEEN_ZENODO_TOKEN"
	case status == http.StatusNotFound:
		meaning = "there is no such record or file; check the id"
	case status == http.StatusGone:
		meaning = "the record has been deleted"
	case status == http.StatusTooManyRequests:
		meaning = "there have been too many requests from your address; try again later"
	default:
		meaning = "the server could not answer; try again later"
	}
	if detail := cmp.Or(answer.Tombstone.Note, answer.Message); detail != "" {
		return fmt.Sprintf("%s (%s: %.200q)", meaning, response.Status, detail)
	}
	return fmt.Sprintf("%s (%s)", meaning, response.Status)
}

// An impatientConn fails when the other end falls silent, however long the whole download takes.
type impatientConn struct {
	net.Conn
	limit time.Duration
}

func dialWithin(patience time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatientConn{conn, stallLimit}, nil
	}
}

func (c impatientConn) Read(buffer []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Read(buffer)
}
