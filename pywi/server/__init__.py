"""The embedded PostgreSQL: binaries, a data folder and a private socket."""

from pywi.server.cluster import Cluster, embedded, throwaway

__all__ = ["Cluster", "embedded", "throwaway"]
