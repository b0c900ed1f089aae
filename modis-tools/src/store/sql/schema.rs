//! The tables. The JSON in their rows belongs to the format too, so a change to either needs a new
//! version, and a step in `migration`.

pub(super) const VERSION: i64 = 2;

/// Statements must spell these as the indexes do, or the indexes are not used.
pub(super) const ACTIVE: &str = "state IN ('submitted', 'working')";
pub(super) const FINAL: &str = "state IN ('completed', 'failed', 'canceled')";

pub(super) const FORMAT: &str = "
    CREATE TABLE modis_format (version BIGINT NOT NULL);
    INSERT INTO modis_format VALUES (0);
";

/// No index begins with `agent`, or a search for active tasks might go through all of an agent's.
/// `packed_run` had another name in format 1, so a replica of that format can claim nothing here.
pub(super) const TABLES: &str = "
    CREATE TABLE modis_agents (number BIGINT PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE modis_tasks (
        number {serial},
        id TEXT NOT NULL UNIQUE,
        agent BIGINT NOT NULL,
        owner TEXT NOT NULL,
        context_id TEXT NOT NULL,
        message_id TEXT NOT NULL,
        state TEXT NOT NULL,
        status_time BIGINT NOT NULL,
        revision BIGINT NOT NULL,
        holder TEXT NOT NULL,
        lease_until BIGINT NOT NULL,
        takeovers BIGINT NOT NULL,
        content TEXT NOT NULL,
        packed_run TEXT NOT NULL,
        UNIQUE (message_id, owner, agent)
    );
    CREATE INDEX modis_tasks_by_context ON modis_tasks (context_id, owner, agent, number);
    CREATE INDEX modis_tasks_by_owner ON modis_tasks (owner, agent, status_time, id);
    CREATE INDEX modis_tasks_active ON modis_tasks (number)
        WHERE state IN ('submitted', 'working');
    CREATE INDEX modis_tasks_final ON modis_tasks (status_time)
        WHERE state IN ('completed', 'failed', 'canceled');
    CREATE TABLE modis_history (
        number {serial},
        agent BIGINT NOT NULL,
        owner TEXT NOT NULL,
        context_id TEXT NOT NULL,
        position BIGINT NOT NULL,
        id TEXT NOT NULL,
        parent TEXT NOT NULL,
        body TEXT NOT NULL
    );
    CREATE INDEX modis_history_by_context ON modis_history (context_id, owner, agent, position);
    CREATE INDEX modis_history_first ON modis_history (context_id, owner, agent, position)
        WHERE position = 1;
";
