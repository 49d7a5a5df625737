//go:build gc && !purego && (386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64 || s390x || wasm)

package goroutine

// getg returns the runtime's descriptor of the calling goroutine.
func getg() *Descriptor
