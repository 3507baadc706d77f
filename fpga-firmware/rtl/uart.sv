// Bytes to and from a serial line: 8 bits, no parity, one stop bit.
module uart #(
    parameter CYCLES_PER_BIT = 25
) (
    input  logic       clk,
    input  logic       reset,
    input  logic       rx,
    output logic       tx,
    // For one cycle.
    output logic       has_byte,
    output logic [7:0] received,
    // Taken in a cycle in which `can_send` is high.
    input  logic       send,
    input  logic [7:0] to_send,
    output logic       can_send
);
  localparam TIMER_BITS = $clog2(CYCLES_PER_BIT);
  localparam [TIMER_BITS-1:0] WHOLE_BIT = TIMER_BITS'(CYCLES_PER_BIT - 1);
  localparam [TIMER_BITS-1:0] HALF_BIT = TIMER_BITS'(CYCLES_PER_BIT / 2 - 1);

  logic unsettled, line;
  logic [TIMER_BITS-1:0] rx_timer, tx_timer;
  logic [3:0] rx_bits_left, tx_bits_left;
  logic [8:0] outgoing;

  always_ff @(posedge clk) begin
    {line, unsettled} <= {unsettled, rx};
    has_byte <= 0;
    rx_timer <= rx_timer - 1'b1;
    if (rx_bits_left == 0) begin
      rx_timer <= HALF_BIT;
      if (!line) rx_bits_left <= 10;
    end else if (rx_timer == 0) begin
      rx_timer <= WHOLE_BIT;
      // A start bit that is gone by its middle was noise.
      rx_bits_left <= rx_bits_left == 10 && line ? 4'd0 : rx_bits_left - 1'b1;
      if (rx_bits_left == 1) has_byte <= line;
      else received <= {line, received[7:1]};
    end
    if (reset) rx_bits_left <= 0;
  end

  assign can_send = tx_bits_left == 0;
  assign tx = outgoing[0];

  always_ff @(posedge clk) begin
    tx_timer <= tx_timer - 1'b1;
    if (can_send) begin
      tx_timer <= WHOLE_BIT;
      if (send) {tx_bits_left, outgoing} <= {4'd10, to_send, 1'b0};
    end else if (tx_timer == 0) begin
      tx_timer <= WHOLE_BIT;
      {tx_bits_left, outgoing} <= {tx_bits_left - 1'b1, 1'b1, outgoing[8:1]};
    end
    if (reset) {tx_bits_left, outgoing} <= {4'd0, 9'h1ff};
  end
endmodule
