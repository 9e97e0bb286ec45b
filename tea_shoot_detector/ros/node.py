"""The lifecycle node: configuring loads the models, and activating starts the work."""

import dataclasses

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from tea_shoot_detector.errors import SettingsError, TeaShootError
from tea_shoot_detector.pipeline import Pipeline
from tea_shoot_detector.ros.memory import return_free_pages
from tea_shoot_detector.ros.node_settings import NODE_NAME, NodeSettings
from tea_shoot_detector.ros.outputs import Outputs
from tea_shoot_detector.ros.parameters import FIXED_WHILE_ACTIVE, declare_settings, our_values
from tea_shoot_detector.ros.stream import Stream

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class DetectorNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__(NODE_NAME)
        self._settings = declare_settings(self)
        self._pipeline: Pipeline | None = None
        self._outputs: Outputs | None = None
        self._stream: Stream | None = None
        self.add_on_set_parameters_callback(self._on_parameters)

    def start(self) -> bool:
        return bool(self.trigger_configure() == SUCCESS and self.trigger_activate() == SUCCESS)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            pipeline = Pipeline(**self._settings.for_pipeline())
            pipeline.warm_up()
        except TeaShootError as error:
            self.get_logger().error(str(error))
            return FAILURE
        self._pipeline, self._outputs = pipeline, Outputs(self)
        self._publish_labels()
        return SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._pipeline is not None
        assert self._outputs is not None
        self._stream = Stream(self, self._settings, self._pipeline, self._outputs)
        topics = self._stream.assembler.topics
        self.get_logger().info(
            f"running {self._settings.model} ({self._pipeline.detector.device}) "
            f"on {topics.color_topic} and {topics.depth_topic}"
        )
        return SUCCESS

    def on_deactivate(self, state: LifecycleState | None) -> TransitionCallbackReturn:
        if self._stream:
            self._stream.close()
        self._stream = None
        return SUCCESS

    def on_cleanup(self, state: LifecycleState | None) -> TransitionCallbackReturn:
        if self._outputs:
            self._outputs.close()
        self._pipeline = self._outputs = None
        return_free_pages()
        return SUCCESS

    def on_shutdown(self, state: LifecycleState | None) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _publish_labels(self) -> None:
        if self._pipeline and self._outputs:
            detector = self._pipeline.detector
            self._outputs.publish_labels(detector.info.classes, detector.confidence)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        if not (changes := our_values(parameters)):
            return SetParametersResult(successful=True)
        try:
            settings = NodeSettings.from_values(dataclasses.asdict(self._settings) | changes)
            for name in FIXED_WHILE_ACTIVE if self._stream else ():
                if getattr(settings, name) != getattr(self._settings, name):
                    raise SettingsError(f"{name} cannot change while active: deactivate first")
            if self._pipeline:
                self._pipeline.change(**settings.for_pipeline())
        except TeaShootError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._settings = settings
        if self._stream:
            self._stream.assembler.settings = settings
        self._publish_labels()
        return SetParametersResult(successful=True)
