// Grants one request a cycle. The last winner stays first in line, so that a cache line's words come together.
module arbiter #(
    parameter PORTS = 2
) (
    input  logic             clk,
    input  logic             reset,
    input  logic [PORTS-1:0] requests,
    output logic [PORTS-1:0] winner
);
  // The last winner, and the ports above it.
  logic [PORTS-1:0] first_in_line;

  wire [PORTS-1:0] preferred = requests & first_in_line;
  wire [PORTS-1:0] candidates = preferred != 0 ? preferred : requests;
  assign winner = candidates & -candidates;

  always_ff @(posedge clk)
    if (reset) first_in_line <= 0;
    else if (requests != 0) first_in_line <= -winner;
endmodule
