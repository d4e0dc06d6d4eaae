// Makes the requests on standard input with one client, and prints what came of each.
package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"
)

type request struct {
	Method, URL, BodyFile string
	Headers               map[string]string
}

func pairs(header http.Header) [][]string {
	list := [][]string{}
	for name, values := range header {
		for _, value := range values {
			list = append(list, []string{name, value})
		}
	}
	return list
}

func attempt(client *http.Client, given request) map[string]any {
	upload, _ := os.ReadFile(given.BodyFile)
	outgoing, _ := http.NewRequest(given.Method, given.URL, bytes.NewReader(upload))
	for name, value := range given.Headers {
		outgoing.Header.Set(name, value)
	}
	response, err := client.Do(outgoing)
	if err != nil {
		return map[string]any{"error": err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return map[string]any{"error": err.Error()}
	}
	return map[string]any{"status": response.StatusCode, "headers": pairs(response.Header), "trailers": pairs(response.Trailer), "body": body}
}

func main() {
	transport := http.DefaultTransport.(*http.Transport)
	// Go would ignore the proxy variables for loopback.
	if proxy, _ := url.Parse(os.Getenv("https_proxy")); proxy.Host != "" {
		transport.Proxy = http.ProxyURL(proxy)
	}
	var requests []request
	json.NewDecoder(os.Stdin).Decode(&requests)
	results := []map[string]any{}
	for _, given := range requests {
		results = append(results, attempt(&http.Client{Timeout: 20 * time.Second}, given))
	}
	json.NewEncoder(os.Stdout).Encode(results)
}
