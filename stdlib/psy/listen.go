package psy

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	stdlog "log"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// An Option changes where an experiment is served.
type Option func(*place)

type place struct {
	class   bool
	port    int
	address string
}

// Port serves on this port. By default one is picked at first, and kept with the folder.
func Port(number int) Option { return func(p *place) { p.port = number } }

// Address says how observers reach this computer: a host's name or number, or the whole URL of a
// proxy that leads to the port.
func Address(hostOrURL string) Option { return func(p *place) { p.address = hostOrURL } }

// secrets outlast a kernel, so that links go on working. Only their owner can read them.
type secrets struct {
	Token string `json:"token,omitempty"`
	Port  int    `json:"port,omitempty"`
	// Key opens the answers that were left in the Shared folders.
	Key    []byte   `json:"key,omitempty"`
	Shared []string `json:"shared,omitempty"`
}

func readSecrets(path string) (s secrets, err error) {
	if err = wholefile.ReadJSON(path, &s); errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	return s, err
}

func (s secrets) write(path string) error {
	content, _ := json.Marshal(s) // it is plain data
	return renameio.WriteFile(path, content, 0o600)
}

// listen opens the port that the secrets at path name, and gives them a token if they have none.
func (p place) listen(path string) (listener net.Listener, token string, err error) {
	s, err := readSecrets(path)
	if err != nil {
		return nil, "", err
	}
	host := "127.0.0.1"
	if p.class {
		host = ""
	}
	wanted := cmp.Or(p.port, s.Port)
	for range 100 {
		s.Port = cmp.Or(wanted, 20_000+mathrand.IntN(10_000)) // below the ports that outgoing connections take
		if listener, err = net.Listen("tcp", fmt.Sprintf("%s:%d", host, s.Port)); err == nil || wanted != 0 {
			break
		}
	}
	if err != nil {
		return nil, "", fmt.Errorf("%w; free that port, or give psy.Port, which changes the link and restarts anyone who is halfway", err)
	}
	s.Token = cmp.Or(s.Token, strings.ToLower(rand.Text()))
	if err := s.write(path); err != nil {
		return nil, "", errors.Join(err, listener.Close())
	}
	return listener, s.Token, nil
}

// links gives the addresses of a site, the most likely first.
func (p place) links(listener net.Listener, token string) (links []string) {
	port := fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	hosts := []string{cmp.Or(p.address, "127.0.0.1")}
	switch hub := os.Getenv("JUPYTERHUB_SERVICE_PREFIX"); {
	case strings.HasPrefix(p.address, "http://") || strings.HasPrefix(p.address, "https://"):
		return []string{strings.TrimRight(p.address, "/") + "/" + token + "/"}
	case p.address != "":
	case p.class:
		hosts = append(networkAddresses(), hosts...)
		hosts = hosts[:max(1, len(hosts)-1)]
	case hub != "":
		return []string{strings.TrimRight(hub, "/") + "/proxy/" + port + "/" + token + "/"}
	}
	for _, host := range hosts {
		links = append(links, "http://"+net.JoinHostPort(host, port)+"/"+token+"/")
	}
	return links
}

// networkAddresses lists this computer's IPv4 addresses, with those of containers and tunnels last.
func networkAddresses() (hosts []string) {
	interfaces, _ := net.Interfaces() // without them, the link is the loopback's
	virtual := regexp.MustCompile(`^(docker|br-|bridge|veth|virbr|vmnet|vboxnet|u?tun|tailscale|wg)`)
	slices.SortStableFunc(interfaces, func(a, b net.Interface) int {
		return cmp.Compare(number(virtual.MatchString(a.Name)), number(virtual.MatchString(b.Name)))
	})
	for _, i := range interfaces {
		addresses, _ := i.Addrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && i.Flags&net.FlagUp != 0 && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
				hosts = append(hosts, network.IP.String())
			}
		}
	}
	return hosts
}

func serve(listener net.Listener, s *site) *http.Server {
	server := &http.Server{
		Handler: s, ReadTimeout: 30 * time.Second, WriteTimeout: time.Hour, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: stdlog.New(io.Discard, "", 0), // its messages hold observers' addresses
	}
	go func() { _ = server.Serve(listener) }() // it ends when the session is closed
	return server
}
